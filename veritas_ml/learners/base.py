"""The one interface that every learner offers, in the lab and in production."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from veritas_ml.arrays import Array, sigmoid


class Fitted(ABC):
    @abstractmethod
    def margin(self, matrix: Array) -> Array:
        """The log odds of a finding or, from a model of amounts, a log amount."""

    def predict_proba(self, matrix: Array) -> Array:
        """The chance of the positive class, before any calibration."""
        return sigmoid(self.margin(matrix))


class Explained(Fitted):
    @abstractmethod
    def contributions(self, matrix: Array) -> Array:
        """Shapley values: a column for each feature, then the base. Rows sum to the margin."""


class Fit(NamedTuple):
    model: Fitted
    progress: Sequence[float] = ()  # of a search: its best loss after each generation


class Learner(Protocol):
    """`groups` says which rows are one taxpayer's, for a learner that has folds of its own."""

    def __call__(self, matrix: Array, target: Array, groups: Array, seed: int) -> Fit: ...


def by_feature(scaled_values: Array, sources: Array, base: Array | float, width: int) -> Array:
    """Add up the contributions of scaled columns for the features that they came from."""
    values = np.zeros((len(scaled_values), width + 1))
    np.add.at(values.T, sources, scaled_values.T)
    values[:, -1] = base
    return values
