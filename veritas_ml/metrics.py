"""The one evaluator: production reports, the back-test and the lab all measure with it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from veritas_ml.arrays import Array, matches

TOP_SHARE = 0.10
_TOP_GRID = np.linspace(0, TOP_SHARE, 101)
CURVE_GRID = np.round(np.concatenate([np.arange(0, 0.2, 0.005), np.arange(0.2, 1.01, 0.02)]), 3)


def _cumulative(score: Array, value: Array) -> tuple[Array, Array]:
    """Rows taken and value gathered, from the highest score down. Tied rows go in together."""
    score = np.nan_to_num(score.astype(np.float64), nan=-np.inf)
    order = np.argsort(-score)
    ends = np.flatnonzero(np.append(score[order][1:] != score[order][:-1], True))
    return np.append(0, ends + 1), np.append(0, np.cumsum(value[order])[ends])


def _roc(target: Array, score: Array) -> tuple[Array, Array]:
    taken, hits = _cumulative(score, target)
    return (taken - hits) / max(taken[-1] - hits[-1], 1), hits / max(hits[-1], 1)


def auc(target: Array, score: Array) -> float:
    false_rate, true_rate = _roc(target, score)
    return float(np.trapezoid(true_rate, false_rate)) if 0 < target.sum() < len(target) else 0.5


def roc_curve(target: Array, score: Array) -> dict[str, list[float]]:
    grid = np.linspace(0, 1, 101)
    found = np.interp(grid, *_roc(target, score))
    return {"x": [0.0, *grid.round(2).tolist()], "y": [0.0, *found.round(4).tolist()]}


def brier(target: Array, chance: Array) -> float:
    return float(np.mean((chance - target) ** 2))


def classification(target: Array, chance: Array, flagged: Array) -> dict[str, Any]:
    hits, false_alarms = int(np.sum(flagged & target)), int(np.sum(flagged & ~target))
    missed, cleared = int(np.sum(~flagged & target)), int(np.sum(~flagged & ~target))
    return {
        "accuracy": (hits + cleared) / len(target),
        "precision": hits / max(hits + false_alarms, 1),
        "recall": hits / max(hits + missed, 1),
        "f1": 2 * hits / max(2 * hits + false_alarms + missed, 1),
        "auc": auc(target, chance),
        "brier": brier(target, chance),
        "confusion": {"tp": hits, "fp": false_alarms, "fn": missed, "tn": cleared},
    }


def trivial_classification(target: Array) -> dict[str, Any]:
    """Each measure at the better of always saying yes and always saying no."""
    chance = np.full(len(target), target.mean())
    always = classification(target, chance, np.ones(len(target), dtype=bool))
    del always["confusion"]
    return always | {"accuracy": float(max(target.mean(), 1 - target.mean()))}


def best_f1(target: Array, score: Array) -> float:
    taken, hits = _cumulative(score, target)
    return float(np.max(2 * hits / (taken + hits[-1])))


def errors(actual: Array, forecast: Array | float) -> dict[str, float]:
    gap = actual - forecast
    return {"mae": float(np.abs(gap).mean()), "rmse": float(np.sqrt(np.mean(gap**2)))}


def calibration_curve(target: Array, chance: Array) -> dict[str, list[float]]:
    bins = np.array_split(np.argsort(chance, kind="stable"), min(10, max(len(target) // 30, 2)))
    return {
        "x": [round(float(chance[rows].mean()), 4) for rows in bins],
        "y": [round(float(target[rows].mean()), 4) for rows in bins],
    }


def revenue_curve(score: Array, recovery: Array, grid: Array = CURVE_GRID) -> Array:
    """The share of positive recovery in each top share of a ranking."""
    taken, gathered = _cumulative(score, np.maximum(recovery, 0))
    return np.interp(grid * len(score), taken, gathered / (gathered[-1] or 1))


def captured_share(score: Array, recovery: Array) -> float:
    """The revenue curve's mean height over the top tenth."""
    return float(revenue_curve(score, recovery, _TOP_GRID).mean())


def hit_rate(score: Array, found: Array) -> float:
    """The share of the top tenth in which an audit found something."""
    top = TOP_SHARE * len(score)
    return float(np.interp(top, *_cumulative(score, found)) / top)


def resample_groups(groups: Array, draws: int, seed: int = 0) -> Iterator[Array]:
    """Bootstrap samples of rows, drawn a whole taxpayer at a time."""
    generator = np.random.default_rng(seed)
    order = np.argsort(groups, kind="stable")
    ordered, distinct = groups[order], np.unique(groups)
    for _ in range(draws):
        yield order[matches(ordered, np.sort(generator.choice(distinct, len(distinct))))[1]]


def interval(draws: Array) -> list[float]:
    """The central 90%."""
    return [float(bound) for bound in np.quantile(draws, [0.05, 0.95])]


def bootstrap(statistic: Callable[[Array], Any], groups: Array, draws: int = 200) -> Array:
    return np.array([statistic(rows) for rows in resample_groups(groups, draws)])


def paired_gain(gains: Array, groups: Array) -> float:
    """A mean gain in standard errors, with each taxpayer's rows counted as one observation."""
    _, group = np.unique(groups, return_inverse=True)
    scatter = np.bincount(group, gains - gains.mean())
    return float(gains.sum() / (np.sqrt(np.sum(scatter**2)) + 1e-12))
