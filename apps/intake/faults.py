"""What is wrong with which rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from veritas_ml.arrays import Array


class Faults:
    """A cell keeps its first fault: a tax number that is too long is not also missing."""

    def __init__(self) -> None:
        self._groups: list[tuple[Array, str, str]] = []

    def add(self, rows: Any, column: str, cause: str) -> None:
        """`rows` are positions, or a mask. `column` is our name, or empty for the whole row."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows):
            self._groups.append((rows, column, cause))

    def absorb(self, other: "Faults", offset: int) -> None:
        self._groups += [(rows + offset, column, cause) for rows, column, cause in other._groups]

    def __bool__(self) -> bool:
        return bool(self._groups)

    @property
    def rows(self) -> Array:
        """The positions of the bad rows."""
        return np.unique(
            np.concatenate([np.zeros(0, np.int64), *(each[0] for each in self._groups)])
        )

    def __iter__(self) -> Iterator[tuple[int, str, str]]:
        """Row, column and cause, in the order of the rows."""
        if not self._groups:
            return
        rows = np.concatenate([positions for positions, _, _ in self._groups])
        group = np.repeat(np.arange(len(self._groups)), [len(each[0]) for each in self._groups])
        previous, seen = -1, set[str]()
        for at in np.argsort(rows, kind="stable"):
            row, (_, column, cause) = int(rows[at]), self._groups[group[at]]
            if row != previous:
                previous, seen = row, set()
            # The cells of a misshapen row are in the wrong columns; their faults would mislead.
            if column not in seen and "" not in seen:
                seen.add(column)
                yield row, column, cause
