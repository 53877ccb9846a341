"""Rewrites a scikit-learn forest as XGBoost's plain data, which has exact Shapley values."""

import json
from typing import Any

import numpy as np
import xgboost

from veritas_ml.learners.trees import Trees

SLOPE = 4  # the margin is this times the chance less one half, as the log odds are near one half


def _tree(own: Any, number: int, trees: int) -> dict[str, Any]:
    # XGBoost wants each right child straight after its left one.
    order, parents = [0], [2**31 - 1]
    for place, node in enumerate(order):
        if own.children_left[node] >= 0:
            order += [own.children_left[node], own.children_right[node]]
            parents += [place, place]
    is_leaf, places = own.children_left[order] < 0, np.argsort(order)
    # It asks whether x < t, in single precision, where scikit-learn asks whether x <= t.
    exact = own.threshold[order].clip(max=1e38)
    rounded = exact.astype(np.float32)
    above = np.where(rounded > exact, rounded, np.nextafter(rounded, np.float32(np.inf)))
    values = np.where(is_leaf, SLOPE * (own.value[order, 0, 1] - 0.5) / trees, above).tolist()
    shape = {
        "num_deleted": 0,
        "num_feature": own.n_features,
        "num_nodes": len(order),
        "size_leaf_vector": 1,
    }
    return {
        "id": number,
        "tree_param": {name: str(value) for name, value in shape.items()},
        "parents": parents,
        "left_children": np.where(is_leaf, -1, places[own.children_left[order]]).tolist(),
        "right_children": np.where(is_leaf, -1, places[own.children_right[order]]).tolist(),
        "split_indices": own.feature[order].clip(0).tolist(),
        "default_left": (own.missing_go_to_left[order] * ~is_leaf).tolist(),
        "sum_hessian": own.weighted_n_node_samples[order].tolist(),
        "split_type": [0] * len(order),
        "loss_changes": [0.0] * len(order),
        **dict.fromkeys(("split_conditions", "base_weights"), values),
        **{f"categories{ending}": [] for ending in ("", "_nodes", "_segments", "_sizes")},
    }


def as_trees(forest: Any) -> Trees:
    count = len(forest.estimators_)
    blank = xgboost.DMatrix(np.zeros((1, forest.n_features_in_)), [0])
    document = json.loads(
        xgboost.train({"base_score": 0, "nthread": 1}, blank, count).save_raw("json")
    )
    trees = [_tree(own.tree_, number, count) for number, own in enumerate(forest.estimators_)]
    document["learner"]["gradient_booster"]["model"]["trees"] = trees
    return Trees.of(xgboost.Booster(model_file=bytearray(json.dumps(document).encode())))
