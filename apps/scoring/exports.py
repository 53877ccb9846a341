"""The score columns, as exports and audit lists show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core import fetching, tables
from apps.core.columns import numbers, texts
from apps.core.models import Policy
from apps.core.money import Currency
from apps.register.exports import owners
from apps.scoring.loading import active_set, models_of, reading_of
from apps.scoring.models import Score

# Each public name, with the field of a score or case that holds it.
SCORE_COLUMNS = {
    "segment": "segment",
    "sector": "sector",
    "flagged": "flagged",
    "p_noncompliant": "chance",
    "p_above_threshold": "above_threshold",
    "expected_recovery": "expected",
    "dual_head_probability": "dual_chance",
    "revenue_at_risk": "revenue_at_risk",
    "model_set": "model_set",
    "anomaly_score": "anomaly",
    "unfamiliar": "unfamiliar",
}
CHANCES = ("chance", "above_threshold", "dual_chance", "anomaly")
ESTIMATES = ("expected", "revenue_at_risk")
STORED_TYPES = {
    **dict.fromkeys(("segment", "sector"), pa.string()),
    **dict.fromkeys(("flagged", "unfamiliar"), pa.bool_()),
    **dict.fromkeys((*CHANCES, *ESTIMATES, "amount"), pa.float64()),
}


def public_columns(fields: Mapping[str, Any], currency: Currency) -> dict[str, Any]:
    def shown(field: str) -> Any:
        if field in CHANCES:
            return tables.chances(numbers(fields[field]))
        return (
            tables.estimates(numbers(fields[field]), currency)
            if field in ESTIMATES
            else fields[field]
        )

    return {name: shown(field) for name, field in SCORE_COLUMNS.items()}


def public_values(fields: Mapping[str, Any], currency: Currency, *, scored: bool) -> dict[str, Any]:
    """One declaration's columns, rounded as an export rounds them."""
    decimals = dict.fromkeys(CHANCES, tables.CHANCE.scale) | dict.fromkeys(
        ESTIMATES, currency.decimals
    )

    def shown(field: str) -> Any:
        if not scored and field not in ("segment", "sector"):
            return None
        return round(fields[field], decimals[field]) if field in decimals else fields[field]

    return {name: shown(field) for name, field in SCORE_COLUMNS.items()}


def scores(policy: Policy, year: int | None = None, threshold: float | None = None) -> pa.Table:
    model_set = active_set()
    live = Score.objects.filter(
        sheet__state="live", sheet__model_set=model_set, **({"fiscal_year": year} if year else {})
    )
    stored = fetching.read(live, taxpayer_id=pa.int64(), fiscal_year=pa.int64(), **STORED_TYPES)
    fields = {name: stored[name] for name in stored.column_names}
    fields["model_set"] = pa.repeat(model_set.pk, len(stored))
    if threshold is not None:
        above, flagged = np.zeros(len(stored)), np.zeros(len(stored), dtype=bool)
        for segment, model in models_of(model_set).segments.items():
            own, reading = texts(stored["segment"]) == segment, reading_of(model, policy, threshold)
            chance, amount = numbers(stored["chance"])[own], numbers(stored["amount"])[own]
            above[own] = reading.above_threshold(chance, amount)
            flagged[own] = reading.flagged(chance, amount)
        fields |= {"above_threshold": pa.array(above), "flagged": pa.array(flagged)}
    keys = {"tin": owners(stored["taxpayer_id"])["tin"], "fiscal_year": stored["fiscal_year"]}
    table = pa.table(keys | public_columns(fields, policy.currency))
    return table.sort_by([("tin", "ascending"), ("fiscal_year", "ascending")])
