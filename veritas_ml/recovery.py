"""The distribution of a recovery around its expected amount: any threshold, and any forecast."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.storage import storable

POINTS = 1000
DRAWS = 4000
SIMULATED_CASES = 50


class Forecast(NamedTuple):
    expected: float
    low: float
    high: float


@cache
def _chances() -> tuple[Array, Array, Array]:
    """Fixed random numbers, so that one list always has one forecast."""
    generator = np.random.default_rng(0)
    shape = (DRAWS, SIMULATED_CASES)
    return (
        generator.random(shape),
        generator.integers(POINTS, size=shape),
        generator.normal(size=DRAWS),
    )


@storable
@dataclass(frozen=True)
class Spread:
    log_ratios: Array  # evenly spaced quantiles of log(actual / expected amount), given a finding
    levels: Array  # bootstrap draws of the out-of-fold ratio of actual to forecast totals

    @classmethod
    def fit(cls, log_ratios: Array, levels: Array) -> "Spread":
        """Smooth the residuals with a kernel that keeps their variance, so that tails go on."""
        generator = np.random.default_rng(0)
        centre, width = log_ratios.mean(), min(0.9 * len(log_ratios) ** -0.2, 0.5)
        noise = generator.normal(0, width * log_ratios.std() + 1e-6, 100_000)
        smooth = (np.resize(log_ratios - centre, len(noise)) + noise) / np.hypot(1, width) + centre
        return cls(np.quantile(smooth, (np.arange(POINTS) + 0.5) / POINTS), levels)

    def reaches(self, amount: Array, threshold: float) -> Array:
        """The chance that a finding reaches the threshold: the paper's layer 2, for any T."""
        if threshold <= 0:
            return np.ones(len(amount))
        with np.errstate(divide="ignore"):
            needed = np.log(threshold / amount)
        return np.interp(needed, self.log_ratios, self._survival)

    def amount_for_even_chance(self, threshold: float) -> float:
        """The mean amount from which a finding is as likely as not to reach the threshold."""
        return float(threshold / np.exp(np.median(self.log_ratios)))

    @cached_property
    def _survival(self) -> Array:
        return np.linspace(1, 0, POINTS)

    @cached_property
    def _ratios(self) -> Array:
        ratios = np.exp(self.log_ratios)
        return np.asarray(ratios / ratios.mean())

    @cached_property
    def _simulated_ratios(self) -> Array:
        return np.asarray(self._ratios[_chances()[1]])

    def forecast(self, chance: Array, amount: Array) -> Forecast:
        """A list's total with its 90% interval: the luck of the audits, times the model's error.

        The cases that vary most are simulated one by one. The many others add up to nearly a
        log-normal sum, which is drawn in one step.
        """
        expected = chance * amount
        if not expected.sum():
            return Forecast(0.0, 0.0, 0.0)
        variance = chance * amount**2 * np.mean(self._ratios**2) - expected**2
        order = np.argsort(-variance, kind="stable")
        large, small = order[:SIMULATED_CASES], order[SIMULATED_CASES:]
        uniform, _, normal = _chances()
        found = uniform[:, : len(large)] < chance[large]
        totals = (found * self._simulated_ratios[:, : len(large)]) @ amount[large]
        if rest := expected[small].sum():
            log_variance = np.log1p(max(variance[small].sum(), 0) / rest**2)
            totals += rest * np.exp(normal * np.sqrt(log_variance) - log_variance / 2)
        low, high = np.quantile(totals * np.resize(self.levels, DRAWS), [0.05, 0.95])
        total = float(expected.sum())
        return Forecast(total, min(float(low), total), max(float(high), total))


@storable
@dataclass(frozen=True)
class Reading:
    """How one segment's stored scores are read: its threshold T, its cut-off and its spread."""

    segment: str
    threshold: float
    cut_off: float
    spread: Spread
    guessing: bool = False  # the chance is only the base rate, so it is no ground for a flag

    def above_threshold(self, chance: Array, amount: Array) -> Array:
        return np.asarray(chance * self.spread.reaches(amount, self.threshold))

    def flagged(self, chance: Array, amount: Array) -> Array:
        judged = self.above_threshold(chance, amount) if self.segment == "LT" else chance
        return (judged >= self.cut_off) & (not self.guessing)
