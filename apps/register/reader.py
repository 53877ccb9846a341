"""Reads the published register into tables."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from django.db.models import QuerySet

from apps.core import fetching
from apps.core.columns import floats, numbers
from apps.register.models import Declaration, Outcome, Taxpayer
from apps.register.versions import Version, in_order
from veritas_ml.accounts import ACCOUNTS, AUDIT_AMOUNTS
from veritas_ml.arrays import Array, run_ends, run_starts
from veritas_ml.records import firm_year

DECLARATION_COLUMNS = {
    "id": pa.int64(),
    "taxpayer_id": pa.int64(),
    "batch_id": pa.int64(),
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
    "replaced_on": pa.date32(),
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


def audit_table(**filters: Any) -> pa.Table:
    """Outcomes, in force or replaced, sorted by taxpayer and arrival."""
    table = fetching.read(Outcome.objects.filter(**filters), **AUDIT_COLUMNS)
    return table.take(np.lexsort((numbers(table["id"]), numbers(table["taxpayer_id"]))))


def outcomes_in_force(**filters: Any) -> pa.Table:
    """The columns that say which firms and years are audited, and how that went."""
    names = ("taxpayer_id", "first_year", "last_year", "closed_on", "recovery", "hours")
    in_force = Outcome.objects.filter(replaced_at=None, **filters)
    return fetching.read(in_force, **{name: AUDIT_COLUMNS[name] for name in names})


@lru_cache(maxsize=1)
def audits_as_of(*stamp: object) -> pa.Table:
    """All outcomes in force, kept for as long as `audit_stamp` stays the same."""
    return outcomes_in_force()


def audit_stamp() -> tuple[Any, ...]:
    """It changes whenever the audits do, since revising one writes all its rows afresh."""
    return Outcome.objects.count(), Outcome.objects.order_by("pk").values_list().last()
