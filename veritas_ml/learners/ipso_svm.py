"""A support vector machine with the RBF kernel, whose C and γ a particle swarm finds."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.folds import assign_folds
from veritas_ml.learners.base import Fit
from veritas_ml.learners.sampled import OnScaled
from veritas_ml.optimisers import particle_swarm
from veritas_ml.scaling import Scaler
from veritas_ml.storage import storable

PARTICLES, GENERATIONS, FOLDS, SOLVER_STEPS = 8, 10, 3, 60
SEARCH_ROWS, MOST_ROWS, ROWS_AT_ONCE = 450, 5_000, 2_000
LOW, HIGH = np.array([-1.0, -1.5]), np.array([1.5, 0.7])  # log10 of C, and of γ times the width


def _distances(rows: Array, others: Array) -> Array:
    """Squared."""
    return np.asarray(
        (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    )


@storable
@dataclass(frozen=True)
class KernelMachine(OnScaled):
    vectors: Array
    weights: Array
    intercept: float
    gamma: float

    def scaled_margin(self, scaled: Array) -> Array:
        vectors = self.vectors.astype(scaled.dtype)
        blocks = np.split(scaled, range(ROWS_AT_ONCE, len(scaled), ROWS_AT_ONCE))
        margins = [np.exp(-self.gamma * _distances(own, vectors)) @ self.weights for own in blocks]
        return np.concatenate(margins) + self.intercept


def _held_out_margins(
    distances: Array, target: Array, fold: Array, cost: Array, gamma: Array
) -> Array:
    """Every particle's machine on every inner fold, solved together.

    It is accelerated projected gradient on the dual. A constant added to the centred kernel
    stands for the intercept, and a held-out row's weight is capped at zero.
    """
    sign = np.where(target, 1, -1).astype(np.float32)[:, None]
    kernel = np.exp(-gamma[:, None, None] * distances)
    means = kernel.mean(axis=1, keepdims=True)
    kernel += 0.05 + means.mean(axis=2, keepdims=True) - means - means.transpose(0, 2, 1)
    step = 1 / np.sqrt(np.einsum("pij,pij->p", kernel, kernel))[:, None, None]
    cap = cost[:, None, None] * (fold[:, None] != np.arange(FOLDS))
    weights = ahead = np.zeros_like(cap)
    for done in range(SOLVER_STEPS):
        moved = (ahead + step * (1 - sign * (kernel @ (sign * ahead)))).clip(0, cap)
        weights, ahead = moved, moved + done / (done + 3) * (moved - weights)
    return np.asarray((kernel @ (sign * weights))[:, np.arange(len(fold)), fold])


def fit_ipso_svm(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    from sklearn.svm import SVC

    # Dealt out by class, so that a rare one is in any first few hundred rows too.
    order = np.argsort(
        assign_folds(target, groups, -(-len(target) // SEARCH_ROWS), seed), kind="stable"
    )
    scaler, rows, few = Scaler.fit(matrix), order[:MOST_ROWS], order[:SEARCH_ROWS]
    sample, found = scaler.scale(matrix[few]), target[few]
    distances, fold = _distances(sample, sample), assign_folds(found, groups[few], FOLDS, seed)
    unit = np.array([1, 1 / sample.shape[1]])

    def loss(positions: Array) -> Array:
        """The mean of the error rate and of the share of pairs in the wrong order."""
        cost, gamma = (10**positions * unit).astype(np.float32).T
        margins = _held_out_margins(distances, found, fold, cost, gamma)
        pairs = margins[:, found, None] <= margins[:, None, ~found]
        return np.asarray((pairs.mean(axis=(1, 2)) + ((margins > 0) != found).mean(axis=1)) / 2)

    best = particle_swarm(loss, LOW, HIGH, PARTICLES, GENERATIONS, seed)
    cost, gamma = map(float, 10**best.position * unit)
    own = SVC(C=cost, gamma=gamma).fit(scaler.scale(matrix[rows]), target[rows])
    machine = KernelMachine(
        scaler, own.support_vectors_, own.dual_coef_[0], float(own.intercept_[0]), gamma
    )
    return Fit(machine, best.progress)
