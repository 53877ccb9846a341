"""The register in our own column names, ready to be imported again."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Value
from django.db.models.functions import Coalesce, NullIf

from apps.core import fetching, tables
from apps.core.columns import numbers
from apps.core.models import Policy
from apps.register import indicators, reader
from apps.register.models import Outcome, Taxpayer
from veritas_ml.accounts import ACCOUNTS, AUDIT_AMOUNTS

TAXPAYER_COLUMNS = ("tin", "name", "segment", "activity_code", "office", "status")


def _taxpayers() -> pa.Table:
    return reader.taxpayer_table(Taxpayer.objects.published(), *TAXPAYER_COLUMNS)


def owners(firm_ids: Any) -> pa.Table:
    """The taxpayer of each row."""
    taxpayers = _taxpayers()
    return taxpayers.take(pc.index_in(firm_ids, taxpayers["id"].combine_chunks()))


def taxpayers() -> pa.Table:
    return _taxpayers().drop_columns("id").sort_by("tin")


def declarations(
    policy: Policy, year: int | None = None, *, all_versions: bool = False
) -> pa.Table:
    stored = reader.declaration_table(**({"fiscal_year": year} if year else {}))
    if not all_versions:
        stored = stored.filter(reader.is_current(stored))
    owner = owners(stored["taxpayer_id"])
    given = indicators.as_table(stored["indicators"].to_pylist())
    columns = {
        "tin": owner["tin"],
        "fiscal_year": stored["fiscal_year"],
        "segment": stored["segment"],
        "name": owner["name"],
        "activity_code": stored["activity_code"],
        "sector": stored["sector"],
        "office": owner["office"],
        "filed_on": stored["filed_on"],
        "version": stored["number"],
        **{name: tables.exact_amounts(stored[name], policy.currency) for name in ACCOUNTS},
        **{name: given[name] for name in given.column_names},
    }
    return pa.table(columns).sort_by("tin")


def outcomes(policy: Policy, year: int | None = None) -> pa.Table:
    in_force = Outcome.objects.filter(replaced_at=None).annotate(
        picked_by=Coalesce(NullIf("source", Value("")), "audit__source")
    )
    stored = fetching.read(
        in_force, **reader.AUDIT_COLUMNS, case_no=pa.string(), picked_by=pa.string()
    ).sort_by("id")
    if year:
        stored = stored.filter((pc.field("first_year") <= year) & (pc.field("last_year") >= year))
    single = numbers(stored["first_year"]) == numbers(stored["last_year"])
    columns = {
        "tin": owners(stored["taxpayer_id"])["tin"],
        "fiscal_year": pc.if_else(single, stored["first_year"], None),
        "first_year": pc.if_else(single, None, stored["first_year"]),
        "last_year": pc.if_else(single, None, stored["last_year"]),
        "opened_on": stored["opened_on"],
        "closed_on": stored["closed_on"],
        **{name: tables.exact_amounts(stored[name], policy.currency) for name in AUDIT_AMOUNTS},
        "amount_is": pa.array(np.where(single, "yearly", "total").tolist(), pa.string()),
        **{name: stored[name] for name in ("hours", "case_no")},
        "source": stored["picked_by"],
    }
    return pa.table(columns).take(pc.sort_indices(stored["first_year"])).sort_by("tin")
