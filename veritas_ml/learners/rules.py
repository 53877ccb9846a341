"""The two rule learners that scikit-learn lacks: the decision table, and PART."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from veritas_ml.arrays import Array
from veritas_ml.learners.base import Fit, Fitted
from veritas_ml.learners.intervals import Intervals

PATIENCE = 3  # features added without a gain, before the table's search ends
MOST_RULES = 50


def _log_odds(hits: Any, rows: Any) -> Any:
    return np.log((hits + 0.5) / (rows - hits + 0.5))


@dataclass(frozen=True)
class DecisionTable(Fitted):
    intervals: Intervals
    features: list[int]
    lines: dict[tuple[int, ...], float]
    otherwise: float

    def margin(self, matrix: Array) -> Array:
        keys = map(tuple, self.intervals.codes(matrix)[:, self.features].tolist())
        return np.array([self.lines.get(key, self.otherwise) for key in keys])


def fit_decision_table(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    """Adds features one by one, and keeps the set with the least leave-one-out squared error."""
    intervals = Intervals.fit(matrix, target)
    codes, counts, rate = intervals.codes(matrix), intervals.counts, target.mean()

    def error(line: Array) -> float:
        others = (np.bincount(line, target)[line] - target + rate) / np.bincount(line)[line]
        return float(np.sum((others - target) ** 2))

    line, added = np.zeros(len(target), dtype=np.int64), list[int]()
    best: tuple[float, list[int], Array] = (error(line), [], line)
    while len(added) < min(len(counts), len(best[1]) + PATIENCE):
        loss, feature = min(
            (error(line * counts[at] + codes[:, at]), at)
            for at in range(len(counts))
            if at not in added
        )
        line = np.unique(line * counts[feature] + codes[:, feature], return_inverse=True)[1]
        added = [*added, feature]
        best = (loss, added, line) if loss < best[0] else best
    _, features, line = best
    margins = _log_odds(np.bincount(line, target), np.bincount(line))[line]
    lines = dict(zip(map(tuple, codes[:, features].tolist()), margins.tolist(), strict=True))
    return Fit(DecisionTable(intervals, features, lines, _log_odds(target.sum(), len(target))))


def pruned_tree(rows: int, seed: int) -> Any:
    """Splits on information, as C4.5 does, and keeps a split that saves five bits."""
    return DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=4, ccp_alpha=5 / rows, random_state=seed
    )


@dataclass(frozen=True)
class RuleList(Fitted):
    rules: list[tuple[Any, int, float]]  # a tree, one of its leaves, and that leaf's log odds
    otherwise: float

    def margin(self, matrix: Array) -> Array:
        margin = np.full(len(matrix), self.otherwise)
        for tree, leaf, log_odds in reversed(self.rules):
            margin[tree.apply(matrix) == leaf] = log_odds
        return margin


def fit_part(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    """Makes a rule of a tree's largest leaf, sets its rows aside, and starts again."""
    rules: list[tuple[Any, int, float]] = []
    while len(rules) < MOST_RULES:
        tree = pruned_tree(len(target), seed).set_params(max_depth=6).fit(matrix, target)
        if tree.get_n_leaves() == 1:
            break
        leaves = tree.apply(matrix)
        covered = leaves == (leaf := int(np.bincount(leaves).argmax()))
        rules.append((tree, leaf, _log_odds(target[covered].sum(), covered.sum())))
        matrix, target = matrix[~covered], target[~covered]
    return Fit(RuleList(rules, _log_odds(target.sum(), len(target))))
