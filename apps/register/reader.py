"""Reads the published register into tables."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from django.db.models import QuerySet

from apps.core import fetching
from apps.core.columns import arrays_of, floats, numbers
from apps.register.models import Audit, Batch, Declaration, Taxpayer
from apps.register.outcomes import Spans
from apps.register.versions import Version, in_order
from veritas_ml.accounts import ACCOUNTS, AUDIT_AMOUNTS
from veritas_ml.arrays import Array, run_ends, run_starts
from veritas_ml.records import firm_year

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


def of_firms(firms: Iterable[int], field: str = "taxpayer_id") -> dict[str, Any]:
    """A filter that takes in at least these taxpayers, within SQLite's limit on parameters."""
    listed = sorted(set(firms))
    if len(listed) <= MOST_LISTED_FIRMS:
        return {f"{field}__in": listed}
    return {f"{field}__gte": listed[0], f"{field}__lte": listed[-1]}


def taxpayer_table(taxpayers: QuerySet[Taxpayer], *texts: str) -> pa.Table:
    """Their ids, and some fields of text. `office` is its name."""
    paths = {name: "office__name" if name == "office" else name for name in texts}
    table = fetching.read(taxpayers, id=pa.int64(), **dict.fromkeys(paths.values(), pa.string()))
    return table.rename_columns(["id", *texts])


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
