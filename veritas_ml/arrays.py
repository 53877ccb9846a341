"""Array types, and the row operations that every table of arrays shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Columns:
    """A table whose array fields all have one entry for each row."""

    def __len__(self) -> int:
        return len(next(own for own in vars(self).values() if isinstance(own, np.ndarray)))

    def take(self, rows: Array | slice) -> Self:
        values = vars(self).values()
        return type(self)(*[own[rows] if isinstance(own, np.ndarray) else own for own in values])


def run_starts(*keys: Array) -> Array:
    """True where sorted keys differ from the row before."""
    starts = np.ones(len(keys[0]), dtype=bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


def run_ends(keys: Array) -> Array:
    """True where sorted keys differ from the row after."""
    return np.roll(run_starts(keys), -1)


def expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For ranges given by start and length: each member's range number, and the member."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (starts - counts.cumsum() + counts)[owner]


def matches(sorted_keys: Array, wanted: Array) -> tuple[Array, Array]:
    """Every pair of positions, in `wanted` and in `sorted_keys`, that hold the same key."""
    starts = sorted_keys.searchsorted(wanted, side="left")
    return expand(starts, sorted_keys.searchsorted(wanted, side="right") - starts)


def smallest(values: Array, count: int) -> Array:
    """The first `count` positions of a stable sort, without sorting the rest."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    near = np.flatnonzero(values <= np.partition(values, count)[count])
    return near[np.argsort(values[near], kind="stable")[:count]]


def map_distinct(function: Callable[[Any], Any], values: Array, dtype: Any = object) -> Array:
    """Apply a function of one value to a column, calling it once for each distinct value."""
    listed = values.tolist()
    answers = {value: function(value) for value in set(listed)}
    return np.fromiter(map(answers.__getitem__, listed), dtype=dtype, count=len(listed))


def sigmoid(margin: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(np.minimum(np.maximum(-margin, -30), 30))))
