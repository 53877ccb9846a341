"""How far the declarations coming in have moved from those on file at training."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.storage import storable

BINS = 10
FEWEST_ROWS = 200
DRIFTED = 0.25  # the usual limit for the population stability index


def _shares(matrix: Array, edges: Array) -> Array:
    """Each feature's share of rows in each bin, with a last bin for empty cells."""
    counts = [
        np.bincount(
            np.where(np.isnan(values), BINS, np.searchsorted(cuts, values)), minlength=BINS + 1
        )
        for values, cuts in zip(matrix.T, edges, strict=True)
    ]
    return np.array(counts) / len(matrix)


def latest_years(year: Array) -> Array:
    """The rows of the newest years: as few years as give enough rows."""
    return np.asarray(year >= np.sort(year)[::-1][:FEWEST_ROWS][-1])


@storable
@dataclass(frozen=True)
class Reference:
    edges: Array
    shares: Array

    @classmethod
    def fit(cls, matrix: Array) -> "Reference":
        cuts = np.arange(1, BINS) / BINS
        known = [values[~np.isnan(values)] for values in matrix.T]
        edges = np.array([np.quantile(values if len(values) else [0], cuts) for values in known])
        return cls(edges, _shares(matrix, edges))

    def stability(self, matrix: Array) -> Array:
        """The population stability index of each feature."""
        then, now = self.shares + 0.002, _shares(matrix, self.edges) + 0.002
        return np.asarray(((now - then) * np.log(now / then)).sum(axis=1))
