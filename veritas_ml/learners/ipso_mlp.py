"""A network of one hidden layer, whose weights a particle swarm finds."""

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.learners.base import Fit
from veritas_ml.learners.dual_head import Head, forward
from veritas_ml.optimisers import particle_swarm
from veritas_ml.scaling import Scaler

HIDDEN, PARTICLES, GENERATIONS = 5, 30, 300
LARGEST_WEIGHT, L2_PER_ROW = 3.0, 1.5
MOST_ROWS = 4_000


def _layers(positions: Array, width: int) -> list[tuple[Array, Array]]:
    """A network for each particle, stacked."""
    shapes = [(width, HIDDEN), (1, HIDDEN), (HIDDEN, 1), (1, 1)]
    parts = np.split(positions.astype(np.float32), np.cumsum(np.prod(shapes, axis=1))[:-1], axis=1)
    arrays = [
        part.reshape(len(positions), *shape) for part, shape in zip(parts, shapes, strict=True)
    ]
    return [(arrays[0], arrays[1]), (arrays[2], arrays[3])]


def fit_ipso_mlp(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    scaler = Scaler.fit(matrix)
    rows = np.random.default_rng(seed).permutation(len(target))[:MOST_ROWS]
    scaled, sign = scaler.scale(matrix[rows]), np.where(target[rows], -1, 1).astype(np.float32)
    width = scaled.shape[1]

    def loss(positions: Array) -> Array:
        against = forward(_layers(positions, width), scaled)[..., 0] * sign
        cross_entropy = np.log1p(np.exp(np.minimum(against, 50))).mean(axis=1)
        return np.asarray(cross_entropy + L2_PER_ROW / len(rows) * np.sum(positions**2, axis=1))

    limit = np.full((width + 2) * HIDDEN + 1, LARGEST_WEIGHT)
    found = particle_swarm(loss, -limit, limit, PARTICLES, GENERATIONS, seed, start=0.1)
    layers = [(weights[0], bias[0, 0]) for weights, bias in _layers(found.position[None], width)]
    return Fit(Head(scaler, layers, 0), found.progress)
