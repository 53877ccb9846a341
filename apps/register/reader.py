"""Reads the published register into tables, and into the arrays that the models take."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from apps.core import bulk
from apps.core.columns import days, floats, numbers, texts
from apps.core.models import Policy
from apps.register.models import Audit, Declaration
from apps.register.outcomes import Spans
from apps.register.versions import Version, in_order
from veritas_ml import sectors
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, map_distinct, run_starts
from veritas_ml.records import Audits, Declarations, Register, firm_year

DECLARATION_COLUMNS = {
    "id": pa.int64(),
    "taxpayer_id": pa.int64(),
    "fiscal_year": pa.int64(),
    "version": pa.int64(),
    "filed_on": pa.date32(),
    "segment": pa.string(),
    "activity_code": pa.string(),
    "sector": pa.string(),
    **dict.fromkeys(ACCOUNTS, pa.int64()),
    "indicators": pa.string(),
}
AUDIT_AMOUNTS = ("recovery", "tax_before", "tax_after", "income_before", "income_after")
AUDIT_COLUMNS = {
    "id": pa.int64(),
    "taxpayer_id": pa.int64(),
    "first_year": pa.int64(),
    "last_year": pa.int64(),
    "opened_on": pa.date32(),
    "closed_on": pa.date32(),
    **dict.fromkeys(AUDIT_AMOUNTS, pa.int64()),
    "hours": pa.float64(),
    "case_no": pa.string(),
    "source": pa.string(),
}
MOST_LISTED_FIRMS = 20_000


def of_firms(firms: Iterable[int]) -> dict[str, Any]:
    """A filter that takes in at least these taxpayers, within SQLite's limit on parameters."""
    listed = sorted(set(firms))
    if len(listed) <= MOST_LISTED_FIRMS:
        return {"taxpayer_id__in": listed}
    return {"taxpayer_id__gte": listed[0], "taxpayer_id__lte": listed[-1]}


def keys_of(table: pa.Table) -> Array:
    return firm_year(numbers(table["taxpayer_id"]), numbers(table["fiscal_year"]))


def _shared_runs(keys: Array) -> Iterator[range]:
    bounds = np.append(np.flatnonzero(run_starts(keys)), len(keys))
    shared = np.flatnonzero(np.diff(bounds) > 1)
    return map(range, bounds[shared].tolist(), bounds[shared + 1].tolist())


def versions_of(table: pa.Table, figures: Iterable[Any] | None = None) -> list[Version]:
    given = table["version"].to_pylist(), table["filed_on"].cast(pa.int32()).to_pylist()
    return list(map(Version, *given) if figures is None else map(Version, *given, figures))


def in_version_order(table: pa.Table) -> pa.Table:
    """Sorted by taxpayer, year and version, with the `number` that each version goes by."""
    keys = keys_of(table)
    order = np.lexsort((numbers(table["id"]), keys))
    number = np.nan_to_num(floats(table["version"]), nan=1).astype(np.int64)[order]
    if runs := list(_shared_runs(keys[order])):
        shared = np.concatenate(runs)
        versions = iter(versions_of(table.select(["version", "filed_on"]).take(order[shared])))
        placed = [
            (run.start + position, given)
            for run in runs
            for position, given in in_order([next(versions) for _ in run])
        ]
        source, number[shared] = np.array(placed).T
        order[shared] = order[source]
    if np.any(np.diff(order) < 0):
        table = table.take(order)
    return table.append_column("number", pa.array(number))


def declaration_table(**filters: Any) -> pa.Table:
    published = Declaration.objects.published().filter(**filters)
    return in_version_order(bulk.read(published, **DECLARATION_COLUMNS))


def is_current(table: pa.Table) -> Array:
    return np.roll(run_starts(keys_of(table)), -1)


def with_replacements(table: pa.Table) -> pa.Table:
    """Sorted by taxpayer and arrival, with the day each row was `replaced`, or NaN."""
    if len(table) > 1:
        table = table.take(np.lexsort((numbers(table["id"]), numbers(table["taxpayer_id"]))))
    replaced = Spans.of(table).replaced_on() if len(table) > 1 else np.full(len(table), np.nan)
    return table.append_column("replaced", pa.array(replaced))


def audit_table(**filters: Any) -> pa.Table:
    return with_replacements(
        bulk.read(Audit.objects.published().filter(**filters), **AUDIT_COLUMNS)
    )


def in_force(audits: pa.Table) -> pa.Table:
    return audits.filter(np.isnan(numbers(audits["replaced"])))


def indicator_table(column: Any) -> pa.Table:
    """A column for each indicator, by name, from the stored JSON."""
    stored = column.to_pylist()
    if all(text == "{}" for text in stored):
        return pa.table({})
    options = pyarrow.json.ReadOptions(block_size=1 << 24, use_threads=len(stored) > 1000)
    table = pyarrow.json.read_json(pa.BufferReader("\n".join(stored).encode()), options)
    names = sorted(table.column_names)
    return pa.table([table[name].cast(pa.float64(), safe=False) for name in names], names)


def sectors_of(policy: Policy, given: Array, activity: Array) -> Array:
    spelling = {name.casefold(): name for name in [*policy.sector_table, sectors.OTHER]}
    derived = map_distinct(lambda code: sectors.sector_of(code, policy.sector_table), activity)
    named = map_distinct(lambda name: spelling.get(name.casefold(), name), given)
    return np.where(given == "", derived, named)


def _matrix(table: pa.Table, names: Iterable[str], rows: int) -> Array:
    columns = [floats(table[name]) for name in names]
    return np.column_stack(columns) if columns else np.zeros((rows, 0))


def as_register(declarations: pa.Table, audits: pa.Table, policy: Policy) -> Register:
    scale, activity = policy.currency.scale, texts(declarations["activity_code"])
    indicators = indicator_table(declarations["indicators"])
    closed = days(audits["closed_on"])
    return Register(
        Declarations(
            id=numbers(declarations["id"]),
            firm=numbers(declarations["taxpayer_id"]),
            year=numbers(declarations["fiscal_year"]),
            filed=days(declarations["filed_on"]),
            segment=texts(declarations["segment"]),
            activity=activity,
            sector=sectors_of(policy, texts(declarations["sector"]), activity),
            covered=map_distinct(
                lambda code: sectors.is_covered(code, policy.uncovered_codes), activity, bool
            ),
            accounts=_matrix(declarations, ACCOUNTS, len(declarations)) / scale,
            indicators=_matrix(indicators, indicators.column_names, len(declarations)),
            indicator_names=tuple(indicators.column_names),
        ),
        Audits(
            firm=numbers(audits["taxpayer_id"]),
            first_year=numbers(audits["first_year"]),
            last_year=numbers(audits["last_year"]),
            opened=days(audits["opened_on"]),
            closed=closed,
            corrected=numbers(audits["replaced"]),
            recovery=floats(audits["recovery"]) / scale,
            income_before=floats(audits["income_before"]) / scale,
            income_after=floats(audits["income_after"]) / scale,
        ).take(~np.isnan(closed)),
    )


def read_register(policy: Policy, **filters: Any) -> Register:
    """`filters` choose taxpayers, so that each comes with all of its years and audits."""
    return as_register(declaration_table(**filters), audit_table(**filters), policy)
