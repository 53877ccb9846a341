"""The price index that turns each year's money into constant money."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veritas_ml.accounts import COLUMN
from veritas_ml.arrays import Array, run_starts
from veritas_ml.records import Declarations
from veritas_ml.storage import storable

FEWEST_FIRMS = 30
BEYOND = 128  # years


@storable
@dataclass(frozen=True)
class PriceIndex:
    """Log price levels of the years that have one. The last of them is the base, at zero."""

    years: Array
    log_levels: Array

    @cached_property
    def _extended(self) -> tuple[Array, Array]:
        years, levels = self.years, self.log_levels
        steps = np.diff(levels) / np.diff(years) if len(years) > 1 else np.zeros(1)
        return (
            np.concatenate([years[:1] - BEYOND, years, years[-1:] + BEYOND], dtype=float),
            np.concatenate(
                [levels[:1] - BEYOND * steps[0], levels, levels[-1:] + BEYOND * steps[-1]]
            ),
        )

    def level(self, year: Array) -> Array:
        """Prices relative to the base year. Beyond either end, the nearest step continues."""
        return np.asarray(np.exp(np.interp(year, *self._extended)))


def entered_index(levels: Mapping[int, float]) -> PriceIndex:
    years = sorted(levels)
    log_levels = np.log([levels[year] for year in years])
    return PriceIndex(np.array(years), log_levels - log_levels[-1])


def _median_growth(first_versions: Declarations, values: Array) -> dict[int, float]:
    """Median log growth into each year, among firms with a positive value in both years."""
    paired = (np.diff(first_versions.key) == 1) & (values[1:] > 0) & (values[:-1] > 0)
    growth = np.log(values[1:][paired] / values[:-1][paired])
    years = first_versions.year[1:][paired]
    return {
        int(year): float(np.median(growth[years == year]))
        for year, firms in zip(*np.unique(years, return_counts=True), strict=True)
        if firms >= FEWEST_FIRMS
    }


def estimated_index(declarations: Declarations) -> PriceIndex:
    """The median growth in turnover of firms that filed in both years.

    The index runs from the first measured step to the last, so that a few early filings for a new
    year continue the last step rather than count as a year without inflation.
    """
    first = declarations.take(run_starts(declarations.key))
    growth = _median_growth(first, first.accounts[:, COLUMN["turnover"]])
    if not growth:
        return PriceIndex(np.array([first.year.max(initial=0)]), np.zeros(1))
    years = np.arange(min(growth) - 1, max(growth) + 1)
    log_levels = np.cumsum([growth.get(int(year), 0.0) for year in years])
    return PriceIndex(years, log_levels - log_levels[-1])


def follows_prices(declarations: Declarations, index: PriceIndex) -> Array:
    """Which indicators are money: those that grow more like prices than not at all."""
    first = declarations.take(run_starts(declarations.key))
    answers = []
    for values in first.indicators.T:
        growth = _median_growth(first, np.abs(values))
        years, steps = np.array(list(growth)), np.array(list(growth.values()))
        inflation = np.log(index.level(years) / index.level(years - 1))
        answers.append(np.abs(steps - inflation).sum() < np.abs(steps).sum())
    return np.array(answers, dtype=bool)
