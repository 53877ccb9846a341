"""The size anchor: the log amount of a finding as a line through a few measures of scale.

Trees cannot predict beyond the largest firm that they saw. A line can, so the other models of
the amount only correct this one.
"""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.features import POSITION
from veritas_ml.learners.base import Explained, by_feature
from veritas_ml.storage import storable

# Each term is log(|feature| + floor). The floor keeps a figure near zero from dominating.
_TERMS = {
    "size": 0.0,
    "turnover_to_assets": 0.05,
    "return_on_assets": 0.005,
    "earlier_adjustment": 0.0005,
}
_SIZE_PENALTY, _OTHER_PENALTY = 0.5, 20.0


def _logs(matrix: Array, columns: Array, floors: Array) -> Array:
    return np.asarray(np.log(np.abs(matrix[:, columns].astype(np.float64)) + floors))


@storable
@dataclass(frozen=True)
class Anchor(Explained):
    columns: Array
    floors: Array
    centre: Array
    low: Array
    high: Array
    weights: Array
    intercept: float

    def _terms(self, matrix: Array) -> Array:
        logs = np.clip(_logs(matrix, self.columns, self.floors), self.low, self.high) - self.centre
        return np.asarray(np.where(np.isnan(logs), 0, logs) * self.weights)

    def margin(self, matrix: Array) -> Array:
        return np.asarray(self._terms(matrix).sum(axis=1) + self.intercept)

    def contributions(self, matrix: Array) -> Array:
        return by_feature(self._terms(matrix), self.columns, self.intercept, matrix.shape[1])


def fit_anchor(matrix: Array, log_amount: Array) -> Anchor:
    names = [name for name in _TERMS if not np.isnan(matrix[:, POSITION[name]]).all()]
    columns = np.array([POSITION[name] for name in names], dtype=np.int64)
    floors = np.array([_TERMS[name] for name in names])
    is_size = columns == POSITION["size"]
    logs = _logs(matrix, columns, floors)
    centre = np.nanmean(logs, axis=0)
    centred = np.nan_to_num(logs - centre)
    penalty = np.diag(np.where(is_size, _SIZE_PENALTY, _OTHER_PENALTY))
    intercept = float(log_amount.mean())
    weights = np.linalg.solve(centred.T @ centred + penalty, centred.T @ (log_amount - intercept))
    low = np.where(is_size, -np.inf, np.nanmin(logs, axis=0))
    high = np.where(is_size, np.inf, np.nanmax(logs, axis=0))
    return Anchor(columns, floors, centre, low, high, weights, intercept)
