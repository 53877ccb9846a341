"""The register as arrays. Money is in whole currency units; a date is a day number, or NaN."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.accounts import COLUMN
from veritas_ml.arrays import Array, Columns
from veritas_ml.storage import storable

YEAR_SPAN = 10_000


@storable
@dataclass(frozen=True)
class Declarations(Columns):
    """Every version, sorted by firm and year, and then from first version to last."""

    id: Array
    firm: Array
    year: Array
    filed: Array
    segment: Array
    activity: Array
    sector: Array
    covered: Array
    accounts: Array
    indicators: Array
    indicator_names: tuple[str, ...]

    @property
    def key(self) -> Array:
        return firm_year(self.firm, self.year)


@storable
@dataclass(frozen=True)
class Audits(Columns):
    """Closed audits, sorted by firm. `corrected` is the day a later outcome replaced this one."""

    firm: Array
    first_year: Array
    last_year: Array
    opened: Array
    closed: Array
    corrected: Array
    recovery: Array
    income_before: Array
    income_after: Array


@storable
@dataclass(frozen=True)
class Register:
    declarations: Declarations
    audits: Audits
    by_portal: Array | None = None  # for each version: whether the portal filed it


def firm_year(firm: Array, year: Array) -> Array:
    return np.asarray(firm.astype(np.int64) * YEAR_SPAN + year)


def first_day(year: Array | int) -> Array:
    """The day number of 1 January."""
    years = (np.asarray(year, dtype=np.int64) - 1970).astype("datetime64[Y]")
    return years.astype("datetime64[D]").astype(np.float64)


def year_of(day: Array) -> Array:
    days = day.astype(np.int64).astype("datetime64[D]")
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


def size_of(accounts: Array) -> Array:
    """Total assets, else turnover; NaN where neither is positive."""
    assets, turnover = accounts[:, COLUMN["total_assets"]], accounts[:, COLUMN["turnover"]]
    return np.where(assets > 0, assets, np.where(turnover > 0, turnover, np.nan))
