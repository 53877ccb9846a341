"""Logistic regression on scaled features."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.learners.base import Explained, by_feature
from veritas_ml.scaling import Scaler
from veritas_ml.storage import storable


@storable
@dataclass(frozen=True)
class Linear(Explained):
    scaler: Scaler
    weights: Array
    intercept: float

    def margin(self, matrix: Array) -> Array:
        return np.asarray(self.scaler.scale(matrix) @ self.weights + self.intercept)

    def contributions(self, matrix: Array) -> Array:
        terms = self.scaler.scale(matrix) * self.weights
        return by_feature(terms, self.scaler.sources, self.intercept, matrix.shape[1])


def fit_logistic(matrix: Array, target: Array, seed: int, strength: float = 0.05) -> Linear:
    from sklearn.linear_model import LogisticRegression

    scaler = Scaler.fit(matrix)
    scaled = scaler.scale(matrix).astype(np.float64)
    if not scaled.shape[1]:
        return Linear(scaler, np.zeros(0), float(np.log(target.mean() / (1 - target.mean()))))
    fitted = LogisticRegression(C=strength, max_iter=1000, random_state=seed).fit(scaled, target)
    return Linear(scaler, fitted.coef_[0], float(fitted.intercept_[0]))
