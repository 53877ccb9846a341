"""Winsorising and scaling, for the learners that cannot take raw or empty figures."""

import warnings
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.storage import storable


def _compress(values: Array, unit: Array) -> Array:
    """The inverse hyperbolic sine. NumPy's own is several times slower than its logarithm."""
    size = np.minimum(np.abs(values), unit.clip(max=1e19) * 1e18) / unit
    size += np.sqrt(size * size + 1)
    return np.asarray(np.copysign(np.log(size, out=size), values, out=size))


@storable
@dataclass(frozen=True)
class Scaler:
    """Compresses each column like a logarithm, winsorises it, and gives it unit variance.

    An empty figure becomes the column's mean. Columns that were often empty in training also get
    a flag, and columns that never varied are dropped.
    """

    columns: Array
    unit: Array
    low: Array
    high: Array
    mean: Array
    deviation: Array
    flagged: Array

    @classmethod
    def fit(cls, matrix: Array, tail: float = 0.01) -> "Scaler":
        empty_share = np.isnan(matrix).mean(axis=0)
        columns = np.flatnonzero(np.fmax.reduce(matrix) > np.fmin.reduce(matrix))
        values = matrix[:, columns]
        unit = np.nanmedian(np.where(values == 0, np.nan, np.abs(values)), axis=0) / 2
        compressed = _compress(values, unit)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            bounds: Array = np.nanquantile(compressed, [tail, 1 - tail], axis=0).reshape(2, -1)
        # A rare flag would be winsorised away altogether.
        rare = bounds[1] <= bounds[0]
        low = np.where(rare, np.fmin.reduce(compressed), bounds[0]).astype(np.float32)
        high = np.where(rare, np.fmax.reduce(compressed), bounds[1]).astype(np.float32)
        clipped = np.clip(compressed, low, high)
        deviation = np.maximum(np.nanstd(clipped, axis=0), np.maximum((high - low) / 6, 1e-6))
        flagged = np.flatnonzero((empty_share > 0.02) & (empty_share < 0.98))
        _, distinct = np.unique(np.isnan(matrix[:, flagged]), axis=1, return_index=True)
        mean = np.nanmean(clipped, axis=0)
        return cls(columns, unit, low, high, mean, deviation, flagged[np.sort(distinct)])

    @property
    def sources(self) -> Array:
        """The feature behind each scaled column."""
        return np.concatenate([self.columns, self.flagged])

    def scale(self, matrix: Array, *, winsorise: bool = True) -> Array:
        values = _compress(matrix.take(self.columns, axis=1), self.unit)
        np.maximum(values, self.low if winsorise else -100, out=values)
        np.minimum(values, self.high if winsorise else 100, out=values)
        values -= self.mean
        values /= self.deviation
        values[np.isnan(values)] = 0
        return np.concatenate([values, np.isnan(matrix[:, self.flagged])], axis=1, dtype=np.float32)
