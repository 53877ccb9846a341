"""Finds a column that gives the audit's answer away, such as a penalty that follows from it."""

from typing import Any

import numpy as np
from scipy.stats import spearmanr

from veritas_ml.arrays import Array
from veritas_ml.features import FeatureSpace
from veritas_ml.members import Examples
from veritas_ml.metrics import auc

SEPARATES = 0.98
TRACKS_AMOUNT = 0.99
PURE, TELLING_SHARE, FEWEST_ROWS = 0.995, 0.5, 30


def _bins(values: Array) -> Array:
    """Twentieths of the range in use, with zero and empty in bins of their own."""
    filled = ~np.isnan(values) & (values != 0)
    cuts = np.quantile(values[filled], np.arange(1, 20) / 20) if filled.any() else []
    return np.where(filled, np.searchsorted(cuts, values) + 2, np.isnan(values))


def _held_out_rates(bins: Array, examples: Examples) -> Array:
    """The rate of findings in each row's bin, among the other folds."""
    rates = np.zeros(len(bins))
    for fold in np.unique(examples.fold):
        held = examples.fold == fold
        findings = np.bincount(bins[~held], examples.found[~held], minlength=22)
        rows = np.bincount(bins[~held], minlength=22)
        rates[held] = ((findings + 0.01 * examples.found.mean()) / (rows + 0.01))[bins[held]]
    return rates


def _cause(values: Array, examples: Examples) -> str | None:
    found = examples.found
    rates = _held_out_rates(_bins(values), examples)
    direct = auc(found, values)
    if (alone := max(auc(found, rates), direct, 1 - direct)) >= SEPARATES:
        return f"alone, it separates findings from other audits (AUC {alone:.2f})"
    certain = rates >= PURE
    enough = certain.sum() >= max(FEWEST_ROWS, TELLING_SHARE * found.sum())
    if enough and found[certain].mean() >= PURE and found.mean() < 0.8:
        return f"alone, it marks {certain.sum() / found.sum():.0%} of findings with certainty"
    known = found & ~np.isnan(values)
    if known.sum() >= FEWEST_ROWS and np.ptp(values[known]) and np.ptp(examples.recovery[known]):
        correlation = spearmanr(values[known], examples.recovery[known]).statistic
        if abs(correlation) >= TRACKS_AMOUNT:
            return f"it follows the amount recovered (rank correlation {correlation:.2f})"
    return None


def find_leaks(examples: Examples, space: FeatureSpace) -> list[dict[str, Any]]:
    """Audit history is not judged: it is built from dated outcomes, and cannot hold the answer."""
    judged = np.flatnonzero(space.in_group("account", "ratio", "change", "indicator"))
    causes = {space.names[at]: _cause(examples.matrix[:, at], examples) for at in judged}
    return [{"column": name, "cause": cause} for name, cause in causes.items() if cause]
