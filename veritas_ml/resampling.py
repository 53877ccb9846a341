"""SMOTE with under-sampling, for training rows only."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from veritas_ml.arrays import Array

NEIGHBOURS = 5


def balance(scaled: Array, found: Array, amount: Array, seed: int) -> tuple[Array, Array, Array]:
    """Bring both classes to half of the rows.

    A synthetic row lies between a minority row and a near neighbour, and so does its amount.
    """
    generator = np.random.default_rng(seed)
    rare = bool(found.mean() < 0.5)
    minority, majority = np.flatnonzero(found == rare), np.flatnonzero(found != rare)
    half = len(found) // 2
    if len(minority) < 2 or len(minority) >= half:
        return scaled, found, amount
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(minority) - 1))
    neighbours = search.fit(scaled[minority]).kneighbors(return_distance=False)
    origin = generator.integers(len(minority), size=half - len(minority))
    start = minority[origin]
    end = minority[neighbours[origin, generator.integers(neighbours.shape[1], size=len(origin))]]
    step = generator.random(len(origin), dtype=np.float32)
    kept = np.concatenate([minority, generator.choice(majority, half, replace=False)])
    return (
        np.vstack([scaled[kept], scaled[start] + step[:, None] * (scaled[end] - scaled[start])]),
        np.concatenate([found[kept], found[start]]),
        np.concatenate([amount[kept], amount[start] + step * (amount[end] - amount[start])]),
    )
