"""XGBoost forests and boosted trees, with their exact Shapley values."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.lean import without
from veritas_ml.learners.base import Explained
from veritas_ml.learners.flat_trees import FlatTrees
from veritas_ml.storage import storable

if TYPE_CHECKING:
    import xgboost

BINS = 64
FEW_ROWS = 100  # more are explained on every core
BOOSTING_ROUNDS = (50, 100, 200, 400)


@cache
def library() -> Any:
    """XGBoost, once it is needed. Its scikit-learn wrappers would take a second more to load."""
    with without("sklearn"):
        import xgboost

    return xgboost


@storable
@dataclass(frozen=True)
class Trees(Explained):
    ubjson: bytes

    @classmethod
    def of(cls, booster: "xgboost.Booster") -> "Trees":
        return cls(bytes(booster.save_raw("ubj")))

    @cached_property
    def booster(self) -> "xgboost.Booster":
        return library().Booster({"nthread": 1}, model_file=bytearray(self.ubjson))

    @cached_property
    def _flat(self) -> FlatTrees:
        return FlatTrees.of(self.booster)

    def margin(self, matrix: Array) -> Array:
        if len(matrix) == 1:
            return np.array([self._flat.margin(matrix[0])])
        margin = self.booster.inplace_predict(
            matrix, predict_type="margin", validate_features=False
        )
        return np.asarray(margin, dtype=np.float64)

    def contributions(self, matrix: Array) -> Array:
        booster = self.booster
        if len(matrix) > FEW_ROWS:
            (booster := booster.copy()).set_param("nthread", "0")
        data = library().DMatrix(matrix, nthread=1)
        values = booster.predict(data, pred_contribs=True, validate_features=False)
        return np.asarray(values, dtype=np.float64)


def _grow(matrix: Array, target: Array, rounds: int, **settings: Any) -> "xgboost.Booster":
    # One thread, so that the trees do not depend on the machine; folds run side by side instead.
    data = library().QuantileDMatrix(matrix, target, max_bin=BINS, nthread=1)
    objective = "binary:logistic" if target.dtype == bool else "reg:squarederror"
    return library().train(
        {"objective": objective, "max_bin": BINS, "nthread": 1, **settings}, data, rounds
    )


def _forest(matrix: Array, target: Array, seed: int, trees: int, depth: int, leaf: float) -> Trees:
    return Trees.of(
        _grow(
            matrix,
            target,
            1,
            num_parallel_tree=trees,
            max_depth=depth,
            min_child_weight=leaf,
            subsample=0.63,
            colsample_bynode=min(1, max(0.3, 3 / matrix.shape[1])),
            eta=1,
            seed=seed,
        )
    )


def _depth(rows: int) -> int:
    return 3 if rows < 2_500 else 4 if rows < 15_000 else 5


def fit_forest(matrix: Array, target: Array, seed: int, trees: int = 100) -> Trees:
    return _forest(matrix, target, seed, trees, depth=_depth(len(target)) + 2, leaf=1.5)


def fit_amount_forest(matrix: Array, target: Array, seed: int) -> Trees:
    return _forest(matrix, target, seed, 60, depth=_depth(len(target)) + 1, leaf=8)


def fit_boosting_stages(
    matrix: Array, target: Array, seed: int, stages: tuple[int, ...] = BOOSTING_ROUNDS
) -> dict[int, Trees]:
    """One boosting run, cut at several lengths so that validation can choose among them."""
    booster = _grow(
        matrix,
        target,
        max(stages),
        max_depth=_depth(len(target)),
        eta=0.06,
        subsample=0.8,
        colsample_bynode=0.4,
        min_child_weight=2 if target.dtype == bool else 10,
        reg_lambda=5,
        seed=seed,
    )
    return {rounds: Trees.of(booster[:rounds]) for rounds in stages}
