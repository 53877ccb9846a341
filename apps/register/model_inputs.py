"""Turns stored rows into the arrays that the models take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from apps.core.columns import arrays_of, floats
from apps.core.models import Policy
from apps.register import indicators
from apps.register.reader import audit_table, declaration_table
from veritas_ml import sectors
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, map_distinct
from veritas_ml.records import Audits, Declarations, Register


def sectors_of(policy: Policy, given: Array, activity: Array) -> Array:
    spelling = {name.casefold(): name for name in [*policy.sector_table, sectors.OTHER]}
    derived = map_distinct(lambda code: sectors.sector_of(code, policy.sector_table), activity)
    named = map_distinct(lambda name: spelling.get(name.casefold(), name), given)
    return np.where(given == "", derived, named)


def covered(policy: Policy, activity: Array) -> Array:
    return map_distinct(
        lambda code: sectors.is_covered(code, policy.uncovered_codes), activity, bool
    )


def register_of(
    declarations: Mapping[str, Array], audits: Mapping[str, Array], policy: Policy
) -> Register:
    """From columns of the stored rows, in version order and by taxpayer."""
    scale, activity = policy.currency.scale, declarations["activity_code"]
    given = indicators.as_table(declarations["indicators"].tolist())
    values = [floats(column) for column in given.columns]
    return Register(
        Declarations(
            id=declarations["id"],
            firm=declarations["taxpayer_id"],
            year=declarations["fiscal_year"],
            filed=declarations["filed_on"],
            segment=declarations["segment"],
            activity=activity,
            sector=sectors_of(policy, declarations["sector"], activity),
            covered=covered(policy, activity),
            accounts=np.array([declarations[name] for name in ACCOUNTS], dtype=float).T / scale,
            indicators=np.column_stack(values) if values else np.zeros((len(activity), 0)),
            indicator_names=tuple(given.column_names),
        ),
        Audits(
            firm=audits["taxpayer_id"],
            first_year=audits["first_year"],
            last_year=audits["last_year"],
            opened=audits["opened_on"],
            closed=audits["closed_on"],
            corrected=audits["replaced_on"],
            **{
                name: audits[name] / scale for name in ("recovery", "income_before", "income_after")
            },
        ).take(~np.isnan(audits["closed_on"])),
        by_portal=np.isnan(declarations["batch_id"]),
    )


def as_register(declarations: pa.Table, audits: pa.Table, policy: Policy) -> Register:
    return register_of(arrays_of(declarations), arrays_of(audits), policy)


def read_register(policy: Policy, **filters: Any) -> Register:
    """`filters` choose taxpayers, so that each comes with all of its years and audits."""
    return as_register(declaration_table(**filters), audit_table(**filters), policy)
