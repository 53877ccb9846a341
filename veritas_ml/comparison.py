"""Cross-validates a learner on a labelled table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array, Columns
from veritas_ml.folds import assign_folds
from veritas_ml.learners.base import Learner
from veritas_ml.options import MEASURES
from veritas_ml.storage import storable


@storable
@dataclass(frozen=True)
class Labelled(Columns):
    matrix: Array
    target: Array
    groups: Array
    names: tuple[str, ...]


def cross_validate(learner: Learner, table: Labelled, folds: int, seed: int) -> dict[str, Any]:
    """Measures of all held-out rows together, at a cut-off of one half, and of each fold.

    The AUC is the folds' mean, since each fold's model has a scale of its own.
    """
    fold, chance = assign_folds(table.target, table.groups, folds, seed), np.zeros(len(table))
    by_fold, progress = [], []
    for held in fold == np.arange(folds)[:, None]:
        train = table.take(~held)
        fit = learner(train.matrix, train.target, train.groups, seed)
        chance[held] = own = fit.model.predict_proba(table.matrix[held])
        by_fold.append(metrics.classification(table.target[held], own, own > 0.5))
        progress.append(fit.progress)
    return metrics.classification(table.target, chance, chance > 0.5) | {
        "auc": float(np.mean([own["auc"] for own in by_fold])),
        "spread": {
            name: float(np.std([own[name] for own in by_fold], ddof=1)) for name in MEASURES
        },
        "roc": metrics.roc_curve(table.target, chance),
        "convergence": np.mean(progress, axis=0).round(5).tolist(),
    }
