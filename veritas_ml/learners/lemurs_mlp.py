"""A network of one hidden layer, whose size the Lemurs optimiser chooses on validation error."""

import numpy as np

from veritas_ml.arrays import Array, sigmoid
from veritas_ml.folds import assign_folds
from veritas_ml.learners.base import Fit
from veritas_ml.learners.dual_head import Head, forward
from veritas_ml.optimisers import lemurs
from veritas_ml.scaling import Scaler

Layers = list[tuple[Array, Array]]
FEWEST_UNITS, MOST_UNITS = 2, 24
LEMURS, GENERATIONS, STEPS, RATE = 4, 5, 150, 0.03
SPARSITY, DECAY = 0.12, 0.02
MOST_ROWS = 5_000
CELLS_AT_ONCE = 500_000


def _train(scaled: Array, targets: Array, weights: Array, units: int, seed: int) -> Layers:
    generator, (count, rows), width = np.random.default_rng(seed), targets.shape, scaled.shape[1]
    is_class, strength = targets.dtype == bool, np.sqrt(np.log(width + 1) / rows)
    shares = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)[..., None]
    wanted = targets.astype(np.float32)[..., None]
    starts = (
        generator.normal(0, 0.3 / np.sqrt(width + 1), (width, units)),
        np.full((1, units), 0.5),
        np.resize([0.3, -0.3], (units, 1)),
        np.zeros((1, 1)),
    )
    values = inner, bias, outer, offset = [
        np.tile(own, (count, 1, 1)).astype(np.float32) for own in starts
    ]
    speeds, sizes = ([np.zeros_like(own) for own in values] for _ in range(2))
    for step in range(1, STEPS + 1):
        hidden = np.maximum(scaled @ inner + bias, 0)
        output = hidden @ outer + offset
        error = ((sigmoid(output) if is_class else output) - wanted) * shares
        back = error * outer.transpose(0, 2, 1) * (hidden > 0)
        # Each input's weights are pulled to zero together, so that an idle input drops out.
        pull = inner / (np.linalg.norm(inner, axis=2, keepdims=True) + 0.01)
        slopes = (
            scaled.T @ back + float(SPARSITY * (1 if is_class else 4) * strength) * pull,
            back.sum(axis=1, keepdims=True),
            hidden.transpose(0, 2, 1) @ error + DECAY * outer,
            error.sum(axis=1, keepdims=True),
        )
        rate = (
            RATE * min(1, 3 * (1 - step / STEPS) + 0.03) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        )
        for value, slope, speed, size in zip(values, slopes, speeds, sizes, strict=True):
            speed += 0.1 * (slope - speed)
            size += 0.01 * (slope**2 - size)
            value -= rate * speed / (np.sqrt(size) + 1e-8)
    return [(inner, bias), (outer, offset)]


def train_networks(scaled: Array, targets: Array, weights: Array, units: int, seed: int) -> Layers:
    """A stack of networks, by Adam: one for each row of `targets` and of `weights`.

    The weights say how often each example counts, and so give folds and bootstrap samples. A
    target that is not true or false is standardised, and is fitted by least squares.
    """
    step = max(1, CELLS_AT_ONCE // (len(scaled) * units))
    stacks = [
        _train(scaled, targets[at : at + step], weights[at : at + step], units, seed)
        for at in range(0, len(targets), step)
    ]
    return [
        (
            np.concatenate([own[depth][0] for own in stacks]),
            np.concatenate([own[depth][1] for own in stacks]),
        )
        for depth in range(2)
    ]


def held_out_errors(scaled: Array, targets: Array, held: Array, units: int, seed: int) -> Array:
    """For each row of `targets`: the mean squared error on the examples that `held`'s rows mark."""
    repeated, left_out = targets.repeat(len(held), axis=0), np.tile(held, (len(targets), 1))
    outputs = forward(train_networks(scaled, repeated, ~left_out, units, seed), scaled)[..., 0]
    errors = ((sigmoid(outputs) if targets.dtype == bool else outputs) - repeated) ** 2 * left_out
    return np.asarray(errors.reshape(len(targets), -1).sum(axis=1) / held.sum())


def choose_units(scaled: Array, target: Array, groups: Array, seed: int) -> tuple[int, list[float]]:
    """The hidden size, and the search's progress. A small table validates on every fold."""
    fold = assign_folds(target > target.mean(), groups, 4, seed)
    held, tried = fold == np.arange(4 if len(target) < 200 else 1)[:, None], dict[int, float]()

    def loss(positions: Array) -> Array:
        sizes = positions[:, 0].round().astype(int).tolist()
        for units in set(sizes) - tried.keys():
            tried[units] = held_out_errors(scaled, target[None], held, units, seed)[0]
        return np.array([tried[units] for units in sizes])

    found = lemurs(
        loss, np.array([FEWEST_UNITS]), np.array([MOST_UNITS]), LEMURS, GENERATIONS, seed
    )
    return round(found.position[0]), found.progress


def fit_lemurs_mlp(matrix: Array, target: Array, groups: Array, seed: int) -> Fit:
    scaler = Scaler.fit(matrix)
    rows = np.random.default_rng(seed).permutation(len(target))[:MOST_ROWS]
    units, progress = choose_units(scaler.scale(matrix[rows]), target[rows], groups[rows], seed)
    stack = train_networks(
        scaler.scale(matrix), target[None], np.ones((1, len(target))), units, seed
    )
    return Fit(Head(scaler, [(weights[0], bias[0, 0]) for weights, bias in stack], 0), progress)
