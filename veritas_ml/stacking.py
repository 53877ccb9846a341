"""Chooses the weights, sector models and calibration from out-of-fold outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from veritas_ml import members
from veritas_ml.arrays import Array, sigmoid
from veritas_ml.blend import Blend, Outputs, Recipe, log_odds_parts
from veritas_ml.members import Examples
from veritas_ml.metrics import auc, paired_gain
from veritas_ml.outliers import restraint

# Gains in standard errors. A needless sector model has less data than the pooled one, and so
# passes a one-sided 5% test far less often than once in twenty.
SECTOR_GAIN, NETWORK_GAIN = 1.65, 1.3
LEAST_WEIGHT = 0.02

Loss = Callable[[Array, Array], tuple[Array, Array]]  # each row's loss, and its slope


def _logistic(margin: Array, found: Array) -> tuple[Array, Array]:
    return np.logaddexp(0, margin) - found * margin, sigmoid(margin) - found


def _squared(margin: Array, log_amount: Array) -> tuple[Array, Array]:
    return (margin - log_amount) ** 2 / 2, margin - log_amount


def _gamma(margin: Array, log_amount: Array) -> tuple[Array, Array]:
    ratio = np.exp(np.minimum(log_amount - margin, 50))
    return ratio + margin, 1 - ratio


def _fit(
    loss: Loss, columns: Array, target: Array, prior: Array, pull: float, least: float
) -> Array:
    """Weights of at least `least`, pulled towards `prior`, and then a free intercept."""
    centre = columns.mean(axis=0)
    design = np.column_stack([columns - centre, np.ones(len(target))])

    def objective(weights: Array) -> tuple[float, Array]:
        losses, slopes = loss(design @ weights, target)
        away = np.append(weights[:-1] - prior, 0)
        total = losses.sum() + pull * away @ away / 2
        return total / len(target), (design.T @ slopes + pull * away) / len(target)

    start = np.append(prior, 0 if target.dtype == bool else target.mean())
    bounds = [(least, None)] * len(prior) + [(None, None)]
    weights = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    return np.append(weights[:-1], weights[-1] - weights[:-1] @ centre)


def _weigh(
    loss: Loss, outputs: Outputs, prior: dict[str, float], target: Array, pull: float
) -> Blend:
    """A blend without the members that add next to nothing, since each costs time to score."""
    while True:
        columns = np.column_stack([outputs[name] for name in prior])
        *weights, intercept = _fit(loss, columns, target, np.array([*prior.values()]), pull, 0.001)
        weakest = int(np.argmin(weights))
        if weights[weakest] >= LEAST_WEIGHT or len(prior) == 1:
            return Blend(dict(zip(prior, map(float, weights), strict=True)), intercept, np.zeros(0))
        prior = {name: value for at, (name, value) in enumerate(prior.items()) if at != weakest}


def _chance_blend(outputs: Outputs, names: Sequence[str], found: Array) -> Blend:
    blend = _weigh(_logistic, outputs, dict.fromkeys(names, 1 / len(names)), found, pull=8)
    parts = log_odds_parts(blend.margin(outputs))
    calibration = _fit(_logistic, parts, found, np.ones(2), pull=4, least=0.1)
    return Blend(blend.weights, blend.intercept, calibration)


def _chance_losses(blend: Blend, outputs: Outputs, found: Array) -> Array:
    chance = blend.chance(outputs)
    return np.asarray(-np.log(np.where(found, chance, 1 - chance)))


def _candidates(outputs: Outputs, prefix: str, names: Sequence[str], found: Array) -> list[str]:
    """The members under a prefix, with only the best length of boosting among them."""
    stages = [prefix + name for name in names if name.startswith(members.BOOSTING)]
    others = [prefix + name for name in names if not name.startswith(members.BOOSTING)]
    stages.sort(key=lambda name: _logistic(outputs[name], found)[0].sum())
    return others + stages[:1]


def _amount_blend(
    outputs: Outputs, prior: dict[str, float], log_amount: Array, firm: Array
) -> Blend:
    """Least squares on the logs weighs the members; a gamma fit then turns that into a mean."""
    blend = _weigh(_squared, outputs, prior, log_amount, pull=15)
    margin = blend.margin(outputs)
    # A gamma fit weighs a finding by its multiple of the forecast. One tiny firm that paid sixty
    # times its forecast would flatten the slope, and so lower the forecast of every large firm.
    leverage = np.exp(log_amount - margin) * np.abs(margin - margin.mean())
    restrained = log_amount + np.log(restraint(leverage, firm))
    calibration = _fit(_gamma, margin[:, None], restrained, np.ones(1), pull=100, least=0.1)
    return Blend(blend.weights, blend.intercept, calibration)


def take(outputs: Outputs, rows: Array) -> dict[str, Array]:
    return {name: values[rows] for name, values in outputs.items()}


def _layer_one(outputs: Outputs) -> list[str]:
    shared = {
        members.ANCHOR,
        members.AMOUNT_FOREST,
        members.AMOUNT_BOOSTING,
        members.NETWORK,
        members.NETWORK_REVENUE,
    }
    return [name for name in outputs if name not in shared and members.SECTOR_MARK not in name]


def _choose_chance(outputs: Outputs, examples: Examples) -> tuple[Blend, float]:
    found = examples.found
    names = _candidates(outputs, "", _layer_one(outputs), found)
    plain = _chance_blend(outputs, names, found)
    if len(names) == 1:  # the analyst chose it, and gets it alone
        return plain, 0.0
    joined = _chance_blend(outputs, [*names, members.NETWORK], found)
    gains = _chance_losses(plain, outputs, found) - _chance_losses(joined, outputs, found)
    gain = paired_gain(gains, examples.firm) if members.NETWORK in joined.weights else 0.0
    return (joined if gain > NETWORK_GAIN else plain), gain


def _choose_amount(outputs: Outputs, log_amount: Array, firm: Array) -> tuple[Blend, float]:
    prior = {members.ANCHOR: 1.0, members.AMOUNT_FOREST: 0.3, members.AMOUNT_BOOSTING: 0.0}
    plain = _amount_blend(outputs, prior, log_amount, firm)
    joined = _amount_blend(outputs, prior | {members.NETWORK_REVENUE: 0.0}, log_amount, firm)
    before, after = (_squared(blend.margin(outputs), log_amount)[0] for blend in (plain, joined))
    gain = paired_gain(before - after, firm) if members.NETWORK_REVENUE in joined.weights else 0.0
    return (joined if gain > NETWORK_GAIN else plain), gain


def _try_sector(
    sector: str, pooled: Blend, outputs: Outputs, examples: Examples
) -> tuple[Blend, dict[str, Any]]:
    rows = examples.sector == sector
    outputs, found = take(outputs, rows), examples.found[rows]
    names = _candidates(outputs, sector + members.SECTOR_MARK, _layer_one(outputs), found)
    own = _chance_blend(outputs, names, found)
    pooled_losses, own_losses = (_chance_losses(blend, outputs, found) for blend in (pooled, own))
    # The sector's blend was fitted to these very rows: charge it Akaike's price for that.
    own_losses = own_losses + (len(own.weights) + 1) / len(found)
    gain = paired_gain(pooled_losses - own_losses, examples.firm[rows])
    return own, {
        "sector": sector,
        "rows": len(found),
        "pooled_auc": auc(found, pooled.margin(outputs)),
        "own_auc": auc(found, own.margin(outputs)),
        "pooled_log_loss": float(pooled_losses.mean()),
        "own_log_loss": float(own_losses.mean()),
        "gain": gain,
        "used": gain > SECTOR_GAIN,
    }


def choose_recipe(
    outputs: Outputs, examples: Examples, sectors: Sequence[str]
) -> tuple[Recipe, dict[str, Any]]:
    """The recipe, and the evidence for each choice in it."""
    found, firm = examples.found, examples.firm[examples.found]
    findings, log_amount = take(outputs, found), np.log(examples.recovery[found])
    pooled, chance_gain = _choose_chance(outputs, examples)
    amount, amount_gain = _choose_amount(findings, log_amount, firm)
    trials = [_try_sector(sector, pooled, outputs, examples) for sector in sectors]
    recipe = Recipe(
        pooled=pooled,
        sectors={trial["sector"]: blend for blend, trial in trials if trial["used"]},
        amount=amount,
        dual_chance=_chance_blend(outputs, [members.NETWORK], found),
        dual_amount=_amount_blend(
            findings, {members.ANCHOR: 1.0, members.NETWORK_REVENUE: 0.5}, log_amount, firm
        ),
    )
    return recipe, {
        "sectors": [trial for _, trial in trials],
        "network": {
            "chance_gain": chance_gain,
            "amount_gain": amount_gain,
            "joins_chance": members.NETWORK in pooled.weights,
            "joins_amount": members.NETWORK_REVENUE in amount.weights,
        },
    }
