"""The published method, as the baseline: 100-tree forests on the paper's features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array
from veritas_ml.features import FeatureSpace
from veritas_ml.ratios import RATIOS


def paper_columns(space: FeatureSpace) -> Array:
    """The 41 features and, so that it lacks no input of ours, the administration's indicators."""
    names = [*ACCOUNTS, *RATIOS, "activity_code", *space.indicators]
    return np.array([space.names.index(name) for name in names])


def paper_forest(matrix: Array, target: Array, seed: int) -> Any:
    return RandomForestClassifier(100, random_state=seed).fit(matrix, target)


def positive_chance(forest: Any, matrix: Array) -> Array:
    return np.asarray(forest.predict_proba(matrix) @ forest.classes_.astype(float))


@dataclass(frozen=True)
class PaperCascade:
    columns: Array
    selection: Any
    prioritisation: Any

    @classmethod
    def fit(cls, space: FeatureSpace, matrix: Array, recovery: Array, seed: int) -> "PaperCascade":
        """Layer 2's threshold is the median finding."""
        columns, found = paper_columns(space), recovery > 0
        matrix, findings = matrix[:, columns], recovery[found]
        return cls(
            columns,
            paper_forest(matrix, found, seed),
            paper_forest(matrix[found], findings >= np.median(findings), seed),
        )

    def chance(self, matrix: Array) -> Array:
        return positive_chance(self.selection, matrix[:, self.columns])

    def ranking(self, matrix: Array) -> Array:
        """Flagged cases first, by layer 2; then the rest, by layer 1."""
        first = self.chance(matrix)
        second = positive_chance(self.prioritisation, matrix[:, self.columns])
        return np.where(first >= 0.5, 1 + second, first)
