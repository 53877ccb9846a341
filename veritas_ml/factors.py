"""Which factors a Lemurs network leans on, and whether it has learned anything at all."""

from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.comparison import Labelled
from veritas_ml.folds import assign_folds
from veritas_ml.learners.dual_head import forward
from veritas_ml.learners.lemurs_mlp import Layers, choose_units, held_out_errors, train_networks
from veritas_ml.scaling import Scaler

MOST_ROWS, SMALL = 2_000, 300
SIGNIFICANCE = 0.05
HIGH, LOW = 1.5, 0.75  # times an equal share
MOST = 75  # per cent, which is high among any number of factors


def _shares(values: Array, sources: Array, width: int) -> Array:
    """Per cent for each factor, from a column for each of the network's inputs."""
    summed = values @ (sources[:, None] == np.arange(width)) + 1e-12
    return np.asarray(100 * summed / summed.sum(axis=1, keepdims=True))


def _sensitivities(networks: Layers, scaled: Array, seed: int) -> Array:
    """For each network and input: how far shuffling that input moves the output."""
    other = np.random.default_rng(seed).permutation(scaled)
    outputs, moves = forward(networks, scaled), []
    for own in np.eye(scaled.shape[1], dtype=bool):
        moved = forward(networks, np.where(own, other, scaled)) - outputs
        moves.append(np.sqrt(np.mean(moved**2, axis=(1, 2))))
    return np.column_stack(moves)


def _test(scaled: Array, target: Array, groups: Array, units: int, seed: int) -> dict[str, Any]:
    """The held-out error, beside the mean's and beside the same network's on shuffled targets."""
    folds, shuffles = (5, 99) if len(target) <= SMALL else (3, 39)
    generator = np.random.default_rng(seed)
    # Not the folds on which the size was chosen, nor any that depend on the target.
    held = assign_folds(np.zeros(len(target)), groups, folds, seed + 1) == np.arange(folds)[:, None]
    targets = np.array([target, *(generator.permutation(target) for _ in range(shuffles))])
    errors = held_out_errors(scaled, targets, held, units, seed)
    of_mean = np.mean(np.concatenate([(target[own] - target[~own].mean()) ** 2 for own in held]))
    explained, p_value = float(1 - errors[0] / of_mean), float(np.mean(errors <= errors[0]))
    return {
        "explained": explained,
        "p_value": p_value,
        "ranked": explained > 0 and p_value <= SIGNIFICANCE,
    }


def study_factors(table: Labelled, seed: int) -> dict[str, Any]:
    """`factors` is empty unless the network does better than the mean, by more than chance."""
    table = table.take(np.sort(np.random.default_rng(seed).permutation(len(table))[:MOST_ROWS]))
    scaler, width = Scaler.fit(table.matrix), len(table.names)
    scaled, target = scaler.scale(table.matrix), table.target.astype(float)
    target = (target - target.mean()) / (target.std() or 1)
    units, progress = choose_units(scaled, target, table.groups, seed)
    result = _test(scaled, target, table.groups, units, seed)
    result |= {"rows": len(table), "hidden_units": units, "convergence": progress, "factors": []}
    if not result["ranked"]:
        return result
    samples = metrics.resample_groups(table.groups, 200 if len(table) <= SMALL else 60, seed)
    weights = np.array(
        [np.ones(len(table)), *(np.bincount(rows, minlength=len(table)) for rows in samples)]
    )
    networks = train_networks(scaled, np.tile(target, (len(weights), 1)), weights, units, seed)
    shares = _shares(_sensitivities(networks, scaled, seed), scaler.sources, width)
    paths = networks[0][0][:1] * networks[1][0][:1].transpose(0, 2, 1)
    by_weight = _shares(np.abs(paths).sum(axis=2), scaler.sources, width)[0]
    for at in np.argsort(-shares[0], kind="stable"):
        relative, (low, high) = shares[0, at] * width / 100, metrics.interval(shares[1:, at])
        result["factors"].append(
            {
                "name": table.names[at],
                "importance": float(shares[0, at]),
                "tier": "high"
                if relative >= HIGH or shares[0, at] > MOST
                else "medium"
                if relative >= LOW
                else "low",
                "low": min(low, float(shares[0, at])),
                "high": max(high, float(shares[0, at])),
                "connection_weight": float(by_weight[at]),
            }
        )
    return result
