"""From scored years to cases, and the order in which each strategy takes them."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, Columns, run_starts
from veritas_ml.recovery import Reading
from veritas_ml.storage import storable

EVERY_OFFICE = -1


@storable
@dataclass(frozen=True)
class Cases(Columns):
    """Scored years or, once merged, a row for each taxpayer."""

    firm: Array
    chance: Array
    amount: Array
    dual_chance: Array
    revenue_at_risk: Array
    size: Array

    @property
    def expected(self) -> Array:
        return np.asarray(self.chance * self.amount)


def merge_years(years: Cases) -> Cases:
    """One case for each taxpayer, from rows sorted by taxpayer and year.

    Its chance is its highest year's, and its amount is scaled so that the expected recovery is
    the sum over its years. Its size is that of its latest year that has one.
    """
    starts = np.flatnonzero(run_starts(years.firm))
    chance = np.maximum.reduceat(years.chance, starts)
    sized = np.where(np.isnan(years.size), -1, np.arange(len(years)))
    return Cases(
        firm=years.firm[starts],
        chance=chance,
        amount=np.add.reduceat(years.expected, starts) / np.maximum(chance, 1e-300),
        dual_chance=np.maximum.reduceat(years.dual_chance, starts),
        revenue_at_risk=np.add.reduceat(years.revenue_at_risk, starts),
        size=np.append(years.size, np.nan)[np.maximum.reduceat(sized, starts)],
    )


def _even_chance_of_threshold(cases: Cases, reading: Reading) -> Array:
    return cases.amount >= reading.spread.amount_for_even_chance(reading.threshold)


def judge(cases: Cases, strategy: str, reading: Reading) -> tuple[Array, Array]:
    """Which cases qualify under a strategy, and each case's priority (higher comes first)."""
    match strategy:
        case "expected":
            return cases.expected >= reading.threshold, cases.expected
        case "dual_head":
            return cases.revenue_at_risk >= reading.threshold, cases.revenue_at_risk
        case "largest":
            return np.ones(len(cases), dtype=bool), np.nan_to_num(cases.size)
        case "cascade" if reading.guessing:
            # Layer 1 cannot tell the cases apart, so all of them go on to layer 2.
            return _even_chance_of_threshold(cases, reading), cases.amount
        case "cascade" if reading.segment == "LT":
            above = reading.above_threshold(cases.chance, cases.amount)
            return above >= reading.cut_off, above
        case "cascade":
            flagged = reading.flagged(cases.chance, cases.amount)
            even = _even_chance_of_threshold(cases, reading)
            # Layer 2's chance rises with the amount, and the amount still tells apart cases that
            # are both all but certain to reach T.
            return flagged & even, np.where(flagged, 1 + cases.amount, cases.chance)
    raise ValueError(f"Unknown strategy {strategy!r}")


@dataclass(frozen=True)
class Candidates(Cases):
    """Eligible taxpayers, sorted by tax number, which therefore breaks every tie."""

    ticket: Array  # for the random draw: `tickets_of` the tax numbers
    office: Array
    sector: Array
    cost: Array  # what a case takes from the capacity: 1, or its hours
    referred: Array
    dismissed: Array  # passed over by the ranking, yet still open to the random draw
