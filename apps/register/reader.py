"""Reads the published register into tables, and into the arrays that the models take."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from apps.core import fetching
from apps.core.columns import arrays_of, floats, numbers
from apps.core.models import Policy
from apps.register.models import Audit, Batch, Declaration
from apps.register.outcomes import Spans
from apps.register.versions import Version, in_order
from veritas_ml import sectors
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, map_distinct, run_ends, run_starts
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
_NO_INDICATORS = pa.table({})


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
    return in_version_order(fetching.read(published, **DECLARATION_COLUMNS))


def is_current(table: pa.Table) -> Array:
    return run_ends(keys_of(table))


def with_replacements(table: pa.Table) -> pa.Table:
    """Sorted by taxpayer and arrival, with the day each row was `replaced`, or NaN."""
    table = table.take(np.lexsort((numbers(table["id"]), numbers(table["taxpayer_id"]))))
    return table.append_column("replaced", pa.array(Spans.of(arrays_of(table)).replaced_on()))


def audit_table(**filters: Any) -> pa.Table:
    return with_replacements(
        fetching.read(Audit.objects.published().filter(**filters), **AUDIT_COLUMNS)
    )


@lru_cache(maxsize=1)
def _imported_audits(*imports: object) -> pa.Table:
    return fetching.read(Audit.objects.published().exclude(batch=None), **AUDIT_COLUMNS)


@lru_cache(maxsize=1)
def audits_as_of(imports: tuple[object, ...], *typed_in: object) -> pa.Table:
    """All that are in force, given `audit_stamp`. Typing one in does not read the files' again."""
    own = fetching.read(Audit.objects.filter(batch=None), **AUDIT_COLUMNS)
    return in_force(with_replacements(pa.concat_tables([_imported_audits(*imports), own])))


def audit_stamp() -> tuple[Any, ...]:
    """It changes whenever the audits do."""
    imports = Batch.objects.filter(kind="outcomes").values_list("created_at", "state")
    typed_in = Audit.objects.filter(batch=None)
    return tuple(imports), typed_in.count(), typed_in.values_list().last()


def in_force(audits: pa.Table) -> pa.Table:
    return audits.filter(np.isnan(numbers(audits["replaced"])))


def indicator_table(stored: list[str]) -> pa.Table:
    """A column for each indicator, by name, from the stored JSON."""
    if all(text == "{}" for text in stored):
        return _NO_INDICATORS
    options = pyarrow.json.ReadOptions(block_size=1 << 24, use_threads=len(stored) > 1000)
    table = pyarrow.json.read_json(pa.BufferReader("\n".join(stored).encode()), options)
    names = sorted(table.column_names)
    return pa.table([table[name].cast(pa.float64(), safe=False) for name in names], names)


def sectors_of(policy: Policy, given: Array, activity: Array) -> Array:
    spelling = {name.casefold(): name for name in [*policy.sector_table, sectors.OTHER]}
    derived = map_distinct(lambda code: sectors.sector_of(code, policy.sector_table), activity)
    named = map_distinct(lambda name: spelling.get(name.casefold(), name), given)
    return np.where(given == "", derived, named)


def register_of(
    declarations: Mapping[str, Array], audits: Mapping[str, Array], policy: Policy
) -> Register:
    """From columns of the stored rows, in version order and by taxpayer."""
    scale, activity = policy.currency.scale, declarations["activity_code"]
    indicators = indicator_table(declarations["indicators"].tolist())
    values = [floats(column) for column in indicators.columns]
    return Register(
        Declarations(
            id=declarations["id"],
            firm=declarations["taxpayer_id"],
            year=declarations["fiscal_year"],
            filed=declarations["filed_on"],
            segment=declarations["segment"],
            activity=activity,
            sector=sectors_of(policy, declarations["sector"], activity),
            covered=map_distinct(
                lambda code: sectors.is_covered(code, policy.uncovered_codes), activity, bool
            ),
            accounts=np.array([declarations[name] for name in ACCOUNTS], dtype=float).T / scale,
            indicators=np.column_stack(values) if values else np.zeros((len(activity), 0)),
            indicator_names=tuple(indicators.column_names),
        ),
        Audits(
            firm=audits["taxpayer_id"],
            first_year=audits["first_year"],
            last_year=audits["last_year"],
            opened=audits["opened_on"],
            closed=audits["closed_on"],
            corrected=audits["replaced"],
            **{
                name: audits[name] / scale for name in ("recovery", "income_before", "income_after")
            },
        ).take(~np.isnan(audits["closed_on"])),
    )


def as_register(declarations: pa.Table, audits: pa.Table, policy: Policy) -> Register:
    return register_of(arrays_of(declarations), arrays_of(audits), policy)


def read_register(policy: Policy, **filters: Any) -> Register:
    """`filters` choose taxpayers, so that each comes with all of its years and audits."""
    return as_register(declaration_table(**filters), audit_table(**filters), policy)
