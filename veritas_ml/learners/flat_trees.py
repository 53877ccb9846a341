"""A booster's nodes as arrays, for scoring one filing.

A call to XGBoost costs a third of a millisecond before it looks at a row, and a score needs
several. This gives the same margin, to the last bit, in a tenth of that.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml.arrays import Array


@dataclass(frozen=True)
class FlatTrees:
    """The nodes of all trees, end to end. A leaf leads to itself."""

    roots: Array
    feature: Array  # counted among a row's values twice over; the second copy sends empty ones left
    threshold: Array  # or a leaf's value
    children: Array  # the right ones, then the left ones
    depth: int
    base: np.float32

    @classmethod
    def of(cls, booster: Any) -> "FlatTrees":
        learner = json.loads(booster.save_raw("json"))["learner"]
        trees = learner["gradient_booster"]["model"]["trees"]
        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> Array:
            return np.concatenate([tree[name] for tree in trees])

        is_leaf, own = joined("left_children") < 0, np.arange(sum(sizes))
        children = np.array(
            [
                np.where(is_leaf, own, joined(f"{side}_children") + roots.repeat(sizes))
                for side in ("right", "left")
            ]
        )
        depth, level = 0, roots[~is_leaf[roots]]
        while len(level):
            depth, level = depth + 1, children[:, level][~is_leaf[children[:, level]]]
        base = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
        if learner["objective"]["name"] == "binary:logistic":
            base = np.float32(-np.log(float(1 / base - 1)))
        feature = joined("split_indices") + booster.num_features() * joined("default_left")
        return cls(
            roots, feature, joined("split_conditions").astype(np.float32), children, depth, base
        )

    def margin(self, row: Array) -> float:
        values = np.concatenate([np.fmin(row, np.inf), np.fmax(row, -np.inf)], dtype=np.float32)
        node = self.roots
        for _ in range(self.depth):
            goes_left = values[self.feature[node]] < self.threshold[node]
            node = self.children[goes_left.view(np.uint8), node]
        leaves = self.threshold[node]
        leaves[0] += self.base
        return float(leaves.cumsum()[-1])  # in order, and in single precision, as XGBoost adds
