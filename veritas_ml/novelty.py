"""How unlike the training data a declaration is."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.first_features import FIRST_SIZE_COLUMN
from veritas_ml.scaling import Scaler
from veritas_ml.storage import storable

SHRINKAGE = 0.1
FAMILIAR_SHARE = 0.995
SIZE_MARGIN = 2.0


def _distance(scaled: Array, whitening: Array) -> Array:
    white = scaled[:, : len(whitening)].astype(np.float64) @ whitening
    return np.asarray(np.einsum("ij,ij->i", white, white))


@storable
@dataclass(frozen=True)
class Novelty:
    """The Mahalanobis distance from the audited declarations, on compressed figures."""

    scaler: Scaler
    whitening: Array
    percentiles: Array
    farthest: float
    smallest: float
    largest: float
    always_filled: Array
    size_column: int = FIRST_SIZE_COLUMN

    @classmethod
    def fit(cls, matrix: Array, judged: Array, size_column: int) -> "Novelty":
        """Only the `judged` features count: a longer audit history is not a novelty."""
        matrix = np.where(judged, matrix, np.nan)
        scaler = Scaler.fit(matrix)
        scaled = scaler.scale(matrix, winsorise=False)
        figures = scaled[:, : len(scaler.columns)].astype(np.float64)
        variances, axes = np.linalg.eigh(figures.T @ figures / len(figures))
        whitening = (axes / np.sqrt(variances + SHRINKAGE)).astype(np.float32)
        distances = _distance(scaled, whitening)
        size = matrix[:, size_column]
        return cls(
            scaler=scaler,
            whitening=whitening,
            percentiles=np.quantile(distances, np.linspace(0, 1, 201)),
            farthest=float(np.quantile(distances, FAMILIAR_SHARE)),
            smallest=float(np.fmin.reduce(size)) / SIZE_MARGIN,
            largest=float(np.fmax.reduce(size)) * SIZE_MARGIN,
            always_filled=np.flatnonzero(np.isnan(matrix).mean(axis=0) < 0.02),
            size_column=size_column,
        )

    def judge(self, matrix: Array) -> tuple[Array, Array]:
        """The share of audited declarations that are more ordinary, and if it is unfamiliar."""
        distance = _distance(self.scaler.scale(matrix, winsorise=False), self.whitening)
        anomaly = np.interp(distance, self.percentiles, np.linspace(0, 1, len(self.percentiles)))
        size = matrix[:, self.size_column]
        mostly_empty = 2 * np.isnan(matrix[:, self.always_filled]).sum(axis=1) > len(
            self.always_filled
        )
        outside = (size < self.smallest) | (size > self.largest)
        return anomaly, (distance > self.farthest) | outside | mostly_empty
