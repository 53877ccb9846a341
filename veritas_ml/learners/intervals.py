"""Cuts each feature into intervals by Fayyad and Irani's rule of minimum description length."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from veritas_ml.arrays import Array


def _entropy(hits: Array, rows: Array) -> Array:
    return np.asarray((entr(hits / rows) + entr(1 - hits / rows)) / np.log(2))


def _cuts(values: Array, target: Array) -> list[float]:
    """The values are sorted."""
    rows, places = len(values), np.flatnonzero(np.diff(values) > 0) + 1
    if not len(places):
        return []
    below, hits = target.cumsum()[places - 1], target.sum()
    left, right = _entropy(below, places), _entropy(hits - below, rows - places)
    best = np.argmin(places * left + (rows - places) * right)
    at, parts = places[best], np.array([_entropy(hits, np.array(rows)), left[best], right[best]])
    gain, classes = parts @ [1, -at / rows, at / rows - 1], 1 + (parts > 0)
    price = np.log2(len(places)) + np.log2(3 ** classes[0] - 2) - (classes * parts) @ [1, -1, -1]
    if gain * rows <= price:
        return []
    middle = (float(values[at - 1]) + float(values[at])) / 2
    return [*_cuts(values[:at], target[:at]), middle, *_cuts(values[at:], target[at:])]


@dataclass(frozen=True)
class Intervals:
    cuts: list[list[float]]

    @classmethod
    def fit(cls, matrix: Array, target: Array) -> "Intervals":
        orders = [np.argsort(values)[: np.sum(~np.isnan(values))] for values in matrix.T]
        return cls(
            [
                _cuts(values[order], target[order])
                for values, order in zip(matrix.T, orders, strict=True)
            ]
        )

    @property
    def counts(self) -> list[int]:
        return [len(cuts) + 2 for cuts in self.cuts]

    def codes(self, matrix: Array) -> Array:
        """Each cell's interval, from 1. An empty cell is 0."""
        found = [
            np.searchsorted(cuts, values) + 1
            for cuts, values in zip(self.cuts, matrix.T, strict=True)
        ]
        return np.where(np.isnan(matrix), 0, np.column_stack(found))
