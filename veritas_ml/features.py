"""The feature matrix: the same function serves one filing and the whole register."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veritas_ml.accounts import COLUMN, LABELS
from veritas_ml.arrays import Array, map_distinct
from veritas_ml.prices import PriceIndex, follows_prices
from veritas_ml.ratios import RATIOS, divide, ratios
from veritas_ml.records import Declarations, size_of
from veritas_ml.storage import storable
from veritas_ml.timeline import Rows

MOST_SECTORS = 24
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
POSITION = {name: position for position, name in enumerate(FIXED_FEATURES)}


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
            sectors=tuple(sorted(commonest.tolist())),
            indicators=tuple(np.array(rows.indicator_names, dtype=str)[filled].tolist()),
            monetary=follows_prices(population, index)[filled],
            excluded=tuple(name for name in excluded if name in FIXED_FEATURES),
        )

    @cached_property
    def features(self) -> dict[str, Feature]:
        sectors = {
            f"sector={name}": Feature("Sector", "category", "sector") for name in self.sectors
        }
        indicators = {
            name: Feature(
                name.removeprefix("x_").replace("_", " ").capitalize(),
                "money" if monetary else "number",
                "indicator",
            )
            for name, monetary in zip(self.indicators, self.monetary, strict=True)
        }
        return FIXED_FEATURES | sectors | indicators

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.features)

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

    def matrix(self, rows: Rows) -> Array:
        level = self.index.level(rows.year)[:, None]
        accounts = rows.accounts / level
        prior = rows.prior / self.index.level(rows.year - 1)[:, None]
        for name in self.excluded:
            if name in COLUMN:
                accounts[:, COLUMN[name]] = prior[:, COLUMN[name]] = np.nan
        own_ratios = ratios(accounts)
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

        matrix = np.column_stack(
            [
                accounts,
                own_ratios,
                divide(accounts[:, _GROWING_AT], np.abs(prior[:, _GROWING_AT])) - 1,
                own_ratios[:, _SHIFTING_AT] - ratios(prior)[:, _SHIFTING_AT],
                divide(equity - equity_before - profit, assets),
                np.round(divide(assets - liabilities - equity, assets), 4),
                size,
                audits,
                divide((results > 0).sum(axis=1), audits),
                results[:, 0] / size,
                divide(np.where(audited, np.abs(results), 0).sum(axis=1), audits) / size,
                map_distinct(self._activity_rank, rows.activity, float),
                rows.sector[:, None] == np.array(self.sectors, dtype=object),
                self._indicators(rows, level),
            ]
        )
        matrix[:, [POSITION[name] for name in self.excluded]] = np.nan
        return np.asarray(np.clip(matrix, -LARGEST_VALUE, LARGEST_VALUE), dtype=np.float32)
