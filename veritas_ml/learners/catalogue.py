"""Every learner by name. The lab compares them, and training can take some as layer 1."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from veritas_ml.arrays import Array
from veritas_ml.learners.base import Explained, Fit, Fitted, Learner
from veritas_ml.learners.forest_export import as_trees
from veritas_ml.learners.intervals import Intervals
from veritas_ml.learners.ipso_mlp import fit_ipso_mlp
from veritas_ml.learners.ipso_svm import fit_ipso_svm
from veritas_ml.learners.lemurs_mlp import fit_lemurs_mlp
from veritas_ml.learners.linear import fit_logistic
from veritas_ml.learners.rules import fit_decision_table, fit_part, pruned_tree
from veritas_ml.learners.trees import fit_boosting_stages
from veritas_ml.options import TrainingOptions
from veritas_ml.paper import paper_forest
from veritas_ml.scaling import Scaler

# The network trains for a set number of passes, as WEKA's does.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")


@dataclass(frozen=True)
class Estimator(Fitted):
    """A scikit-learn classifier, behind whatever prepares its rows."""

    fitted: Any
    prepare: Callable[[Array], Array] = np.asarray

    def margin(self, matrix: Array) -> Array:
        if not hasattr(self.fitted, "predict_proba"):
            return np.asarray(self.fitted.decision_function(self.prepare(matrix)))
        against, towards = self.fitted.predict_proba(self.prepare(matrix)).astype(float).T + 1e-12
        return np.asarray(np.log(towards / against))


def _on_scaled(make: Callable[[int, int, int], Any]) -> Learner:
    """`make` takes the rows, the width and the seed."""

    def fit(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
        scaler = Scaler.fit(matrix)
        scaled = scaler.scale(matrix)
        return Fit(
            Estimator(make(len(scaled), scaled.shape[1], seed).fit(scaled, target), scaler.scale)
        )

    return fit


def _network(rows: int, width: int, seed: int) -> Any:
    return MLPClassifier(
        (width // 2 + 1,),
        alpha=min(1, 400 / rows),
        batch_size=min(rows, 256),
        learning_rate_init=0.01,
        max_iter=80,
        random_state=seed,
    )


def _bayes_net(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    intervals = Intervals.fit(matrix, target)
    tables = CategoricalNB(alpha=0.5, min_categories=intervals.counts)
    return Fit(Estimator(tables.fit(intervals.codes(matrix), target), intervals.codes))


def _dual_head(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    """A label has no amount, so only the class head learns."""
    from veritas_ml.learners.dual_head_training import fit_dual_head

    options = TrainingOptions(seed=seed, beta=0)
    return Fit(fit_dual_head(matrix, target, np.zeros(len(target)), groups, options).chance)


def _without_groups(fit: Callable[[Array, Array, int], Fitted]) -> Learner:
    return lambda matrix, target, groups, seed: Fit(fit(matrix, target, seed))


LEARNERS: dict[str, Learner] = {
    "random_forest": _without_groups(lambda *given: Estimator(paper_forest(*given))),
    "decision_tree": _without_groups(
        lambda x, y, seed: Estimator(pruned_tree(len(y), seed).fit(x, y))
    ),
    "decision_table": fit_decision_table,
    "part": fit_part,
    "knn": _on_scaled(lambda *_: KNeighborsClassifier(5)),
    "logistic": _without_groups(fit_logistic),
    "svm": _on_scaled(lambda *_: LinearSVC(dual=False)),
    "mlp": _on_scaled(_network),
    "bayes_net": _bayes_net,
    "naive_bayes": _on_scaled(lambda *_: GaussianNB(var_smoothing=0.1)),
    "xgboost": _without_groups(lambda x, y, seed: fit_boosting_stages(x, y, seed, (200,))[200]),
    "adaboost": _on_scaled(lambda _rows, _width, seed: AdaBoostClassifier(random_state=seed)),
    "lda": _on_scaled(lambda *_: LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
    "ipso_mlp": fit_ipso_mlp,
    "ipso_svm": fit_ipso_svm,
    "lemurs_mlp": fit_lemurs_mlp,
    "dual_head": _dual_head,
}


def fit_to_store(name: str, matrix: Array, target: Array, groups: Array, seed: int) -> Explained:
    """The lab's very model, as plain data that can be explained."""
    model = LEARNERS[name](matrix, target, groups, seed).model
    model = as_trees(model.fitted) if isinstance(model, Estimator) else model
    assert isinstance(model, Explained)
    return model
