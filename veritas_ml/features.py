"""The feature matrix: the same function serves one filing and the whole register."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veritas_ml.accounts import COLUMN, LABELS
from veritas_ml.arrays import Array, map_distinct
from veritas_ml.first_features import FIRST_FEATURES
from veritas_ml.prices import PriceIndex, follows_prices
from veritas_ml.ratios import RATIOS, divide, ratios
from veritas_ml.records import Declarations, size_of
from veritas_ml.storage import UnreadableModelError, storable
from veritas_ml.timeline import Rows

MOST_SECTORS = 24
SECTOR = "sector"  # the one name by which all the columns of the sector are left out
LARGEST_VALUE = 1e30  # float32 holds it, and trees refuse infinity


class Feature(NamedTuple):
    label: str
    unit: str  # money, percent, points, number or category
    group: str


_GROWING = ("turnover", "total_assets", "operating_expenses", "total_liabilities")
_SHIFTING = ("gross_margin", "net_margin", "return_on_assets", "expenses_to_turnover")
_GROWING_AT = [COLUMN[name] for name in _GROWING]
_SHIFTING_AT = [list(RATIOS).index(name) for name in _SHIFTING]

FIXED_FEATURES = {
    **{name: Feature(label, "money", "account") for name, label in LABELS.items()},
    **{name: Feature(ratio.label, ratio.unit, "ratio") for name, ratio in RATIOS.items()},
    **{
        f"{name}_growth": Feature(f"Real growth in {LABELS[name].lower()}", "percent", "change")
        for name in _GROWING
    },
    **{
        f"{name}_change": Feature(f"Change in {RATIOS[name].label.lower()}", "points", "change")
        for name in _SHIFTING
    },
    "equity_gap": Feature("Change in equity beyond profit, to assets", "percent", "change"),
    "balance_gap": Feature("Assets less liabilities and equity, to assets", "percent", "ratio"),
    "size": Feature("Size (assets, else turnover)", "money", "account"),
    "earlier_audits": Feature("Number of earlier audit results", "number", "history"),
    "earlier_findings": Feature("Share of earlier audits with a finding", "percent", "history"),
    "last_result": Feature("Last audit's yearly result, to size", "percent", "history"),
    "earlier_adjustment": Feature(
        "Average adjustment in earlier audits, to size", "percent", "history"
    ),
    "activity_code": Feature("Activity", "category", "activity"),
}
# These are the columns of a model that is being trained now. A stored model may have others, so
# code that reads one must ask its `FeatureSpace.position`.
POSITION = {name: position for position, name in enumerate(FIXED_FEATURES)}

_GROWTH_NAMES = tuple(f"{name}_growth" for name in _GROWING)
_CHANGE_NAMES = tuple(f"{name}_change" for name in _SHIFTING)


def indicator_label(name: str) -> str:
    return name.removeprefix("x_").replace("_", " ").capitalize()


@storable
@dataclass(frozen=True)
class FeatureSpace:
    """What turns rows into columns, fixed when a model set is trained."""

    index: PriceIndex
    activities: tuple[str, ...]
    sectors: tuple[str, ...]
    indicators: tuple[str, ...]
    monetary: Array
    excluded: tuple[str, ...]
    fixed: tuple[str, ...] = FIRST_FEATURES  # the names of the matrix's first columns, in order

    def __post_init__(self) -> None:
        if lacking := [name for name in self.fixed if name not in FIXED_FEATURES]:
            raise UnreadableModelError(
                f"it needs features that this release does not have ({', '.join(lacking)})"
            )

    @classmethod
    def fit(
        cls, rows: Rows, population: Declarations, index: PriceIndex, excluded: Sequence[str] = ()
    ) -> "FeatureSpace":
        sectors, counts = np.unique(rows.sector.astype(str), return_counts=True)
        commonest = sectors[np.argsort(-counts, kind="stable")[:MOST_SECTORS]]
        filled = ~np.isnan(rows.indicators).all(axis=0) & ~np.isin(rows.indicator_names, excluded)
        return cls(
            index=index,
            activities=tuple(sorted(set(rows.activity.tolist()) - {""})),
            sectors=() if SECTOR in excluded else tuple(sorted(commonest.tolist())),
            indicators=tuple(np.array(rows.indicator_names, dtype=str)[filled].tolist()),
            monetary=follows_prices(population, index)[filled],
            excluded=tuple(name for name in excluded if name in FIXED_FEATURES),
            fixed=tuple(FIXED_FEATURES),
        )

    @cached_property
    def features(self) -> dict[str, Feature]:
        sectors = {
            f"sector={name}": Feature("Sector", "category", "sector") for name in self.sectors
        }
        indicators = {
            name: Feature(indicator_label(name), "money" if monetary else "number", "indicator")
            for name, monetary in zip(self.indicators, self.monetary, strict=True)
        }
        return {name: FIXED_FEATURES[name] for name in self.fixed} | sectors | indicators

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.features)

    @cached_property
    def position(self) -> dict[str, int]:
        """Each feature's column in the matrix."""
        return {name: column for column, name in enumerate(self.names)}

    def in_group(self, *groups: str) -> Array:
        return np.array([feature.group in groups for feature in self.features.values()])

    def _activity_rank(self, code: str) -> float:
        """Codes keep their order, so that an unseen numeric code falls among its neighbours."""
        rank = bisect_left(self.activities, code)
        seen = self.activities[rank : rank + 1] == (code,)
        return float(rank) if seen or (code.isdigit() and self.activities) else np.nan

    def _indicators(self, rows: Rows, level: Array) -> Array:
        values = np.full((len(level), len(self.indicators)), np.nan)
        given = {name: position for position, name in enumerate(rows.indicator_names)}
        ours = [position for position, name in enumerate(self.indicators) if name in given]
        values[:, ours] = rows.indicators[:, [given[self.indicators[at]] for at in ours]]
        values[:, self.monetary] /= level
        return values

    def _fixed_columns(self, rows: Rows, level: Array) -> dict[str, Array]:
        """Every fixed feature of this release, by name."""
        accounts = rows.accounts / level
        prior = rows.prior / self.index.level(rows.year - 1)[:, None]
        for name in self.excluded:
            if name in COLUMN:
                accounts[:, COLUMN[name]] = prior[:, COLUMN[name]] = np.nan
        year_ratios = ratios(accounts)
        size = size_of(accounts)
        assets, liabilities, equity, profit = (
            accounts[:, COLUMN[name]]
            for name in ("total_assets", "total_liabilities", "equity", "net_profit")
        )
        # Nominal on both sides: the balance sheet carries last year's equity forward unindexed.
        equity_before = rows.prior[:, COLUMN["equity"]] / level[:, 0]

        audited = ~np.isnan(rows.past_recovery)
        audits = audited.sum(axis=1).astype(float)
        results = rows.past_recovery / self.index.level(rows.past_year)

        growth = divide(accounts[:, _GROWING_AT], np.abs(prior[:, _GROWING_AT])) - 1
        change = year_ratios[:, _SHIFTING_AT] - ratios(prior)[:, _SHIFTING_AT]
        adjustments = np.where(audited, np.abs(results), 0).sum(axis=1)
        return {
            **dict(zip(COLUMN, accounts.T, strict=True)),
            **dict(zip(RATIOS, year_ratios.T, strict=True)),
            **dict(zip(_GROWTH_NAMES, growth.T, strict=True)),
            **dict(zip(_CHANGE_NAMES, change.T, strict=True)),
            "equity_gap": divide(equity - equity_before - profit, assets),
            "balance_gap": np.round(divide(assets - liabilities - equity, assets), 4),
            "size": size,
            "earlier_audits": audits,
            "earlier_findings": divide((results > 0).sum(axis=1), audits),
            "last_result": results[:, 0] / size,
            "earlier_adjustment": divide(adjustments, audits) / size,
            "activity_code": map_distinct(self._activity_rank, rows.activity, float),
        }

    def matrix(self, rows: Rows) -> Array:
        """A column for each of `names`: the features that this model was trained on."""
        level = self.index.level(rows.year)[:, None]
        columns = self._fixed_columns(rows, level)
        matrix = np.column_stack(
            [
                np.array([columns[name] for name in self.fixed]).T,
                rows.sector[:, None] == np.array(self.sectors, dtype=object),
                self._indicators(rows, level),
            ]
        )
        matrix[:, [self.position[name] for name in self.excluded]] = np.nan
        np.clip(matrix, -LARGEST_VALUE, LARGEST_VALUE, out=matrix)
        return np.ascontiguousarray(matrix, dtype=np.float32)
