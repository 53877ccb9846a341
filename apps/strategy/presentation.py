"""A comparison as charts, and as sheets to export."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from django.utils.translation import gettext as _

from apps.core import charts, tables
from apps.core.models import Policy, Strategy
from apps.core.money import grouped
from apps.strategy.models import Scenario

Row = dict[str, Any]
MONEY = ("threshold", "expected_recovery", "low", "high", "yield_per_audit", "next_audit")


def _series(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    several = len({row["capacity"] for row in rows}) > 1
    return [
        (str(Strategy(strategy).label) + f", {capacity:,}" * several, list(own))
        for (capacity, strategy), own in groupby(
            rows, key=lambda row: (row["capacity"], row["strategy"])
        )
    ]


def _by_threshold(rows: Sequence[Row], measure: str, title: str, **axis: Any) -> charts.Figure:
    traces = []
    for name, own in _series(rows):
        values = [row[measure] for row in own]
        bounds = ([row[end] for row in own] for end in ("low", "high"))
        extra = charts.whiskers(values, *bounds) if measure == "expected_recovery" else {}
        traces.append(
            charts.bars(name, [grouped(row["threshold"]) for row in own], values, **extra)
        )
    return charts.figure(
        traces, charts.axis(_("Threshold"), type="category"), charts.axis(title, **axis)
    )


def _same_lists_once(rows: Sequence[Row]) -> list[Row]:
    """Where capacity binds, several thresholds give one list. Its row names the highest."""
    shown: list[Row] = []
    outcome = itemgetter("capacity", "strategy", "selected", "expected_recovery", "sectors", "past")
    for _outcome, alike in groupby(enumerate(rows), key=lambda pair: outcome(pair[1])):
        (position, first), *others = alike
        highest = others[-1][1]["threshold"] if others else None
        shown.append(first | {"position": position, "highest": highest})
    return shown


def comparison(rows: Sequence[Row]) -> dict[str, Any]:
    """The sector mix and past years are drawn at the lowest threshold; the table has them all."""
    lowest = [(name, own[0]) for name, own in _series(rows)]
    names = [name for name, _row in lowest]
    mix = [
        charts.bars(sector, names, [row["sectors"].get(sector, 0) for _name, row in lowest])
        for sector in sorted({sector for _name, row in lowest for sector in row["sectors"]})
    ]
    past = [
        charts.bars(
            name, [own["year"] for own in row["past"]], [own["recovered"] for own in row["past"]]
        )
        for name, row in lowest
    ]
    return {
        "rows": [
            row
            | {
                "label": Strategy(row["strategy"]).label,
                "past_total": sum(own["recovered"] for own in row["past"]) if row["past"] else None,
                "past_audits": sum(own["picked"] for own in row["past"]),
                "past_years": [own["year"] for own in row["past"]],
            }
            for row in _same_lists_once(rows)
        ],
        "lowest": rows[0],
        "recovery_chart": _by_threshold(rows, "expected_recovery", _("Expected recovery")),
        "qualifying_chart": _by_threshold(
            [row for row in rows if row["capacity"] == rows[0]["capacity"]],
            "qualifying",
            _("Qualifying cases"),
        ),
        "mix_chart": charts.figure(
            mix, charts.axis(type="category"), charts.axis(_("Cases")), barmode="stack"
        ),
        "past_chart": charts.figure(
            past,
            charts.axis(_("Year in which the audits opened"), type="category"),
            charts.axis(_("Recovered")),
        ),
    }


def sheets(scenario: Scenario, policy: Policy) -> dict[str, pa.Table]:
    rows = scenario.rows

    def money(values: list[Any]) -> pa.Array:
        return tables.estimates(values, policy.currency)

    columns = {
        name: [row[name] for row in rows]
        for name in ("strategy", "capacity", "qualifying", "selected")
    }
    columns |= {name: money([row[name] for row in rows]) for name in MONEY}
    columns["no_change_rate"] = tables.chances([row["no_change_rate"] for row in rows])
    for sector in sorted({sector for row in rows for sector in row["sectors"]}):
        columns[f"cases in {sector}"] = [row["sectors"].get(sector, 0) for row in rows]
    for at, year in enumerate(rows[0]["past"]):
        columns[f"recovered in {year['year']}"] = money(
            [row["past"][at]["recovered"] for row in rows]
        )
    about = {
        "Scenario": scenario.name,
        "Segment": scenario.question["segment"],
        "Quarter": scenario.question["quarter"],
        "Model set": scenario.model_set_id,
        "Saved": f"{scenario.created_at:%Y-%m-%d} by {scenario.created_by}",
        "About the forecasts": (
            "They were learned from audited firms. Low and high bound a 90% interval."
        ),
    }
    return {
        "Scenario": pa.table(columns),
        "Parameters": tables.facts(about | ({"Data": "SYNTHETIC"} if policy.synthetic else {})),
    }
