"""Fits the dual-head network. This is the only module that imports JAX."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from veritas_ml.arrays import Array
from veritas_ml.folds import assign_folds
from veritas_ml.learners.dual_head import CLASS_HEAD, REVENUE_HEAD, Head, forward
from veritas_ml.options import ARCHITECTURES, TrainingOptions
from veritas_ml.resampling import balance
from veritas_ml.scaling import Scaler

DROPOUT = 0.1
L2_PER_ROW = 4.0
MOST_EPOCHS = 80
SLOW_AFTER, STOP_AFTER = 3, 8  # epochs without a better validation loss
STEPS_AT_ONCE = 8
WIDTH_STEP = 32  # inputs are padded to a multiple of this, so that folds share one compilation
BETAS = (0.3, 0.4, 0.5)
SCHEDULES = ((0.003, 128), (0.001, 256), (0.0001, 512))  # learning rate and batch size

Layers = list[tuple[Any, Any]]
Data = tuple[Array, Array, Array]  # scaled features, finding, correction to the log amount
_ADAM = optax.scale_by_adam()


@dataclass(frozen=True)
class DualHead:
    chance: Head
    revenue: Head
    chosen: dict[str, float]


def _loss(heads: Any, found: Any, correction: Any, beta: Any, xp: Any) -> Any:
    """β·MSE + (1-β)·cross-entropy. Only a finding has an amount, so the MSE is over findings."""
    logit = heads[:, CLASS_HEAD]
    cross_entropy = xp.mean(xp.logaddexp(0, logit) - found * logit)
    squared = xp.sum(found * (heads[:, REVENUE_HEAD] - correction) ** 2) / xp.maximum(
        found.sum(), 1
    )
    return beta * squared + (1 - beta) * cross_entropy


@jax.jit
def _steps(state: Any, batches: Any, beta: float, rate: float, l2: float) -> Any:
    def objective(layers: Layers, scaled: Any, found: Any, correction: Any, kept: Any) -> Any:
        def drop(depth: int, hidden: Any) -> Any:
            return hidden * kept[depth] / (1 - DROPOUT)

        penalty = sum(jnp.sum(weights**2) for weights, _ in layers)
        return _loss(forward(layers, scaled, drop), found, correction, beta, jnp) + l2 * penalty

    def step(state: Any, batch: Any) -> Any:
        layers, moments = state
        updates, moments = _ADAM.update(jax.grad(objective)(layers, *batch), moments)
        return (
            jax.tree.map(lambda old, change: old - rate * change, layers, updates),
            moments,
        ), None

    return jax.lax.scan(step, state, batches)[0]


def _initial(widths: list[int], base_rate: float, generator: np.random.Generator) -> Layers:
    layers = [
        (generator.normal(0, np.sqrt(1 / inputs), (inputs, outputs)), np.zeros(outputs))
        for inputs, outputs in pairwise(widths)
    ]
    layers.append((np.zeros((widths[-1], 2)), np.array([np.log(base_rate / (1 - base_rate)), 0])))
    return [(weights.astype(np.float32), bias.astype(np.float32)) for weights, bias in layers]


def _validation_loss(layers: Layers, held: Data, beta: float, shift: float) -> float:
    scaled, found, correction = held
    return float(_loss(forward(layers, scaled) + [shift, 0], found, correction, beta, np))


def _descend(train: Data, held: Data, shift: float, options: TrainingOptions) -> Layers:
    """Adam, halving the rate on a plateau. Returns the best layers on the held-out rows."""
    generator = np.random.default_rng(options.seed)
    rows, width = train[0].shape
    hidden = [units or width for units in ARCHITECTURES[options.architecture]]
    best = _initial([width, *hidden], float(np.clip(train[1].mean(), 0.01, 0.99)), generator)
    state = (best, _ADAM.init(best))
    shape = (STEPS_AT_ONCE, options.batch_size)
    calls = -(-rows // (STEPS_AT_ONCE * options.batch_size))
    loss_of = partial(_validation_loss, held=held, beta=options.beta, shift=shift)
    rate, lowest, waited = options.learning_rate, np.inf, 0
    for _ in range(MOST_EPOCHS):
        for chosen in np.resize(generator.permutation(rows), (calls, *shape)):
            kept = [
                generator.integers(250, size=(*shape, units), dtype=np.uint8) >= 250 * DROPOUT
                for units in hidden[:-1]
            ]
            batches = (*(column[chosen] for column in train), kept)
            state = _steps(state, batches, options.beta, rate, L2_PER_ROW / rows)
        layers = [(np.array(weights), np.array(bias)) for weights, bias in state[0]]
        if (loss := loss_of(layers)) < lowest - 1e-4:
            best, lowest, waited = layers, loss, 0
        elif (waited := waited + 1) == STOP_AFTER:
            break
        elif waited % SLOW_AFTER == 0:
            rate /= 2
    return best


def fit_dual_head(
    matrix: Array, found: Array, correction: Array, groups: Array, options: TrainingOptions
) -> DualHead:
    """`correction` is, for each finding, its log amount less the size anchor's."""
    scaler = Scaler.fit(matrix)
    scaled = scaler.scale(matrix)
    width = scaled.shape[1]
    padded = np.pad(scaled, ((0, 0), (0, WIDTH_STEP - width % WIDTH_STEP)))
    low, high = np.quantile(correction[found], [0.01, 0.99])
    spread = max(float(correction[found].std()), 1e-3)
    target = (np.where(found, np.clip(correction, low, high), 0) / spread).astype(np.float32)

    held = assign_folds(found, groups, 6, options.seed) == 0
    train: Data = (padded[~held], found[~held], target[~held])
    validation: Data = (padded[held], found[held], target[held])
    shift = 0.0
    if options.resample:
        # Balancing moves the log odds by a known amount, which is taken out again.
        before = train[1].mean()
        train = balance(*train, options.seed)
        after = train[1].mean()
        shift = float(np.log(before / (1 - before)) - np.log(after / (1 - after)))

    trials = [options]
    if options.tune:
        trials = [
            replace(options, beta=beta, learning_rate=rate, batch_size=batch)
            for beta, (rate, batch) in product(BETAS, SCHEDULES)
        ]
    fitted = [(_descend(train, validation, shift, trial), trial) for trial in trials]
    layers, chosen = min(fitted, key=lambda pair: _validation_loss(pair[0], validation, 0.5, shift))

    units = np.array([1, spread], dtype=np.float32)
    layers[0] = (layers[0][0][:width], layers[0][1])
    layers[-1] = (layers[-1][0] * units, (layers[-1][1] * units + [shift, 0]).astype(np.float32))
    return DualHead(
        Head(scaler, layers, CLASS_HEAD),
        Head(scaler, layers, REVENUE_HEAD),
        {
            "beta": chosen.beta,
            "learning_rate": chosen.learning_rate,
            "batch_size": chosen.batch_size,
        },
    )
