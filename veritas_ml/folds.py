"""Cross-validation folds that keep each taxpayer on one side."""

import numpy as np

from veritas_ml.arrays import Array


def assign_folds(target: Array, groups: Array, folds: int, seed: int) -> Array:
    """A fold number for each row, with groups whole and both classes spread evenly.

    Groups are shuffled, sorted by their counts of each class, and dealt out like cards. Unlike
    scikit-learn's StratifiedGroupKFold, this takes milliseconds on 50,000 groups.
    """
    _, group = np.unique(groups, return_inverse=True)
    positives, sizes = np.bincount(group, target), np.bincount(group)
    shuffle = np.random.default_rng(seed).permutation(len(sizes))
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[np.lexsort((shuffle, sizes, positives))] = np.arange(len(sizes)) % folds
    return fold[group]
