"""What similar firms report: medians by sector and size, in constant money."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, map_distinct
from veritas_ml.first_features import FIRST_SIZE_COLUMN
from veritas_ml.storage import storable

FEWEST_PEERS = 20
BANDS = 3


def _bands(edges: Array, size: Array) -> Array:
    return np.where(np.isnan(size), BANDS // 2, np.searchsorted(edges, size))


@storable
@dataclass(frozen=True)
class Peers:
    """A group too small to hide one firm's figures takes its sector's, else the segment's."""

    sectors: tuple[str, ...]
    edges: Array
    medians: Array  # by sector (the last is any other), size band and feature
    size_column: int = FIRST_SIZE_COLUMN

    @classmethod
    def fit(
        cls, matrix: Array, sector: Array, sectors: tuple[str, ...], size_column: int
    ) -> "Peers":
        def medians(rows: Array, otherwise: Array) -> Array:
            enough = (~np.isnan(matrix[rows])).sum(axis=0) >= FEWEST_PEERS
            found = otherwise.copy()
            if enough.any():
                found[enough] = np.nanmedian(matrix[rows][:, enough], axis=0)
            return found

        size = matrix[:, size_column]
        known = size if np.isnan(size).all() else size[~np.isnan(size)]
        edges = np.quantile(known, np.arange(1, BANDS) / BANDS)
        band = _bands(edges, size)
        overall = medians(band >= 0, np.full(matrix.shape[1], np.nan))
        table = np.tile(overall, (len(sectors) + 1, BANDS, 1))
        for position, name in enumerate(sectors):
            own = sector == name
            whole = medians(own, overall)
            table[position] = [medians(own & (band == at), whole) for at in range(BANDS)]
        return cls(sectors, edges, table, size_column)

    @property
    def of_segment(self) -> Array:
        return np.asarray(self.medians[-1, 0])

    def of(self, matrix: Array, sector: Array) -> Array:
        known = {name: position for position, name in enumerate(self.sectors)}
        group = map_distinct(lambda name: known.get(name, -1), sector, np.int64)
        return np.asarray(self.medians[group, _bands(self.edges, matrix[:, self.size_column])])
