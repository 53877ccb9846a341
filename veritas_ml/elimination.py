"""Correlation-ranked backward elimination of features, as in the VERITAS paper."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.folds import assign_folds
from veritas_ml.learners.trees import fit_forest
from veritas_ml.metrics import auc
from veritas_ml.scaling import Scaler

MOST_STEPS = 12
FOLDS = 3
AS_GOOD = 0.002  # of AUC


@dataclass(frozen=True)
class Elimination:
    kept: Array
    sizes: list[int]
    scores: list[float]


def rank_by_correlation(matrix: Array, target: Array) -> Array:
    """The features that vary, strongest first by Pearson's correlation after scaling."""
    scaler = Scaler.fit(matrix)
    scaled = scaler.scale(matrix).astype(np.float64)
    scaled -= scaled.mean(axis=0)
    correlation = np.abs(scaled.T @ (target - target.mean())) / (scaled.std(axis=0) + 1e-12)
    strength = np.full(matrix.shape[1], -1.0)
    np.maximum.at(strength, scaler.sources, correlation)
    return np.argsort(-strength, kind="stable")[: np.sum(strength >= 0)]


def subset_sizes(features: int, steps: int) -> list[int]:
    return sorted({round(size) for size in np.linspace(1, max(features, 1), steps)}, reverse=True)


def eliminate(matrix: Array, target: Array, groups: Array, seed: int) -> Elimination:
    """Drop the weakest features step by step, and keep the smallest set that is as good as any.

    Each inner fold ranks the features for itself, so no row judges a choice that it informed.
    """
    order = rank_by_correlation(matrix, target)
    kept = np.zeros(matrix.shape[1], dtype=bool)
    if not len(order):
        return Elimination(~kept, [], [])
    sizes = subset_sizes(len(order), MOST_STEPS)
    fold = assign_folds(target, groups, FOLDS, seed)
    margins = np.zeros((len(sizes), len(target)))
    for held in (fold == number for number in range(FOLDS)):
        ranked = rank_by_correlation(matrix[~held], target[~held])
        ranked = ranked if len(ranked) else order
        for step, size in enumerate(sizes):
            columns = matrix[:, ranked[:size]]
            forest = fit_forest(columns[~held], target[~held], seed, trees=30)
            margins[step, held] = forest.margin(columns[held])
    scores = [auc(target, margin) for margin in margins]
    good = [
        size for size, score in zip(sizes, scores, strict=True) if score >= max(scores) - AS_GOOD
    ]
    kept[order[: min(good)]] = True
    return Elimination(kept, sizes, scores)
