"""What random audits say about all taxpayers."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from veritas_ml.arrays import Array

# From this many findings the interval of the money held in every simulation.
# `benchmarks/population.py` is the simulation.
FEWEST_FINDINGS_FOR_MONEY = 50
DRAWS, MOST_GROUPS = 1000, 600
# Most samples miss the few largest recoveries, so the upper end is set far out to keep 90%.
UPPER_TAIL = 0.002


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def pooled_weights(inclusion: Array, drawn_with: Array, scope: Array) -> Array:
    """The weights of audits from several draws, each of `drawn_with` cases from its `scope`.

    By inverse chances alone, a draw of one case would count as much as a draw of a hundred, and an
    office that drew four times, four times over. So the draws of a scope share it by their sizes.
    """
    _, own, audits = np.unique(scope, return_inverse=True, return_counts=True)
    return np.asarray(drawn_with / audits[own] / inclusion)


def _in_fixed_order(values: Array, weight: Array) -> tuple[Array, Array]:
    """The audits in an order that depends only on their figures, so that one set has one interval.

    They are shuffled after sorting. Groups dealt from a sorted list would be too much alike, and
    their interval too narrow.
    """
    order = np.random.default_rng(0).permutation(np.lexsort((weight, values)))
    return values[order], weight[order]


def rate(found: Array, weight: Array) -> Estimate:
    """The weighted share, with Clopper and Pearson's 90% interval at Kish's effective size."""
    found, weight = _in_fixed_order(found, weight)
    share = float(np.average(found, weights=weight))
    size = weight.sum() ** 2 / np.sum(weight**2)
    hits, misses = size * share, size * (1 - share)
    low = betaincinv(hits, misses + 1, 0.05) if found.any() else 0.0
    high = betaincinv(hits + 1, misses, 0.95) if not found.all() else 1.0
    return Estimate(share, float(low), float(high))


def _mean_and_error(values: Array, weight: Array) -> tuple[Array, Array]:
    total = weight.sum(axis=-1, keepdims=True)
    mean = (weight * values).sum(axis=-1, keepdims=True) / total
    return mean[..., 0], np.sqrt(np.sum((weight * (values - mean) / total) ** 2, axis=-1))


def mean(values: Array, weight: Array) -> Estimate:
    """The weighted mean, with a studentised bootstrap's 90% interval, which follows the skew."""
    values, weight = _in_fixed_order(values, weight)
    if len(values) > MOST_GROUPS:  # the total of a few audits is drawn as one
        group = np.arange(len(values)) % MOST_GROUPS
        totals, weight = np.bincount(group, weight * values), np.bincount(group, weight)
        values = totals / weight
    centre, error = _mean_and_error(values, weight)
    rows = np.random.default_rng(0).integers(len(values), size=(DRAWS, len(values)))
    means, errors = _mean_and_error(values[rows], weight[rows])
    below, above = np.quantile((means - centre) / np.maximum(errors, 1e-12), [UPPER_TAIL, 0.95])
    return Estimate(
        float(centre), max(float(centre - above * error), 0.0), float(centre - below * error)
    )


def money(recovery: Array, weight: Array) -> Estimate | None:
    """The mean recovery, if there are enough findings for its interval to hold."""
    enough = np.sum(recovery > 0) >= FEWEST_FINDINGS_FOR_MONEY
    return mean(np.maximum(recovery, 0), weight) if enough else None
