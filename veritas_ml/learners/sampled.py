"""Shapley values by sampling, for learners that have no exact form."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.learners.base import Explained, by_feature
from veritas_ml.scaling import Scaler

ORDERS = 4
CELLS_AT_ONCE = 2_000_000


@cache
def _walks(width: int) -> tuple[Array, Array]:
    """For each order: the step at which each column comes in, and those present at each step."""
    generator = np.random.default_rng(0)
    steps = np.array([generator.permutation(width) for _ in range(ORDERS // 2)])
    steps = np.vstack([steps, width - 1 - steps]).astype(np.int64)
    return steps, np.arange(width + 1)[None, :, None] > steps[:, None, :]


@dataclass(frozen=True)
class OnScaled(Explained):
    """A model of scaled features, in which zero stands for the typical firm."""

    scaler: Scaler

    @abstractmethod
    def scaled_margin(self, scaled: Array) -> Array: ...

    def margin(self, matrix: Array) -> Array:
        # In single precision, a row's last digits would depend on the rows scored with it.
        return self.scaled_margin(self.scaler.scale(matrix).astype(np.float64))

    def contributions(self, matrix: Array) -> Array:
        """Walk from the typical firm to each row, one column at a time, in a few fixed orders.

        Each order is also walked backwards, which makes pairwise interactions exact.
        """
        scaled = self.scaler.scale(matrix)
        width = scaled.shape[1]
        steps, present = _walks(width)
        values, base = np.zeros(scaled.shape), np.zeros(len(scaled))
        at_once = max(1, CELLS_AT_ONCE // max(present.size, 1))
        for start in range(0, len(scaled), at_once):
            rows = slice(start, start + at_once)
            walks = scaled[rows, None, None, :] * present
            points = walks.reshape(len(walks) * ORDERS * (width + 1), width)
            margins = self.scaled_margin(points).reshape(walks.shape[:3]).astype(np.float64)
            gains = np.diff(margins, axis=2)
            values[rows] = np.take_along_axis(gains, steps[None], axis=2).mean(axis=1)
            base[rows] = margins[:, 0, 0]
        return by_feature(values, self.scaler.sources, base, matrix.shape[1])
