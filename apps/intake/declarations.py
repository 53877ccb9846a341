"""Works out what incoming declarations would store, and change on their taxpayers."""

from itertools import islice
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, texts, whole
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known, each_details
from apps.intake.load import Load
from apps.intake.verdicts import Verdicts, judge_rows
from apps.register import indicators, reader
from apps.register.details import Details, declared
from apps.register.versions import Verdict
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, run_ends

_GIVEN = ("name", "segment", "activity_code", "sector", "office")
NO_FIGURES = "has no account or indicator"
NO_SEGMENT = "is empty, and the register has no segment for this taxpayer"
TAKEN = "is already stored with other figures; give the amendment a higher number"


def indicator_text(rows: pa.Table) -> pa.Array:
    names = list(filter(fields.is_indicator, rows.column_names))
    return indicators.as_text({name: floats(rows[name]) for name in names}, len(rows))


def has_figures(rows: pa.Table) -> Array:
    present = np.zeros(len(rows), dtype=bool)
    for name in filter(fields.is_figure, rows.column_names):
        if rows[name].null_count < len(rows):
            present |= filled(rows[name])
            if present.all():
                break
    return present


def _newest_years(known: Known, stored: pa.Table) -> Array:
    """Each taxpayer's newest stored year, or 0."""
    last = stored.filter(run_ends(numbers(stored["taxpayer_id"])))
    position = pc.index_in(known.id, whole(last["taxpayer_id"]))
    return numbers(last["fiscal_year"].take(position).fill_null(0))


def _file_new_versions(
    new: pa.Table, owner: Array, known: Known, stored: pa.Table, fallback: dict[str, Array]
) -> list[Details]:
    """What each is filed with. They are sorted by taxpayer, whose details then follow them."""
    firms = len(known.id)
    given = {name: texts(new[name]) for name in _GIVEN}
    versions = zip(
        new["fiscal_year"].to_numpy().tolist(), each_details(given, len(new)), strict=True
    )
    filed, updated = [], []
    for taxpayer, newest_year, count, latest in zip(
        each_details(known.details, firms),
        _newest_years(known, stored).tolist(),
        np.bincount(owner, minlength=firms).tolist(),
        each_details(fallback, firms),
        strict=True,
    ):
        filed_with, after = declared(taxpayer, newest_year, islice(versions, count), latest)
        filed += filed_with
        updated.append(after)
    known.update(updated)
    return filed


def _journal(rows: pa.Table, taken: Array, chosen: Array, verdicts: Verdicts) -> pa.Table:
    """`figures` is a stored version's id or else, for the nth new record, -1 less n."""
    figures = np.zeros(len(rows), dtype=np.int64)
    figures[chosen] = -1 - np.arange(len(chosen))
    repeating = np.flatnonzero(verdicts.verdict == Verdict.UNCHANGED)
    twin = verdicts.repeats[repeating]
    figures[repeating] = np.where(twin > 0, twin, figures[np.maximum(-1 - twin, 0)])
    journal = rows.select(["fiscal_year", "version", "filed_on", *_GIVEN])
    return journal.append_column("figures", pa.array(figures)).take(taken)


def reconcile(
    rows: pa.Table, origin: Array, faults: Faults, known: Known, stored: pa.Table
) -> tuple[Load, Verdicts]:
    """`stored` holds the known taxpayers' versions."""
    table, keys = rows.append_column("indicators", indicator_text(rows)), known.keys_of(rows)
    number = np.nan_to_num(floats(rows["version"]), nan=np.inf)
    filed = np.nan_to_num(days(rows["filed_on"]), nan=np.inf)
    order = np.lexsort((filed, number, numbers(rows["fiscal_year"]), known.of_row))
    faults.add(origin[~has_figures(rows)], "", NO_FIGURES)
    good, rank = ~np.isin(origin, faults.rows), np.argsort(order)
    fallback = {name: known.latest(rows[name], rank, good) for name in ("segment", "activity_code")}
    has_segment = ((known.details["segment"] != "") | (fallback["segment"] != ""))[known.of_row]
    faults.add(origin[~has_segment], "segment", NO_SEGMENT)
    order = order[(good & has_segment)[order]]
    verdicts = judge_rows(table, keys, order, stored, reader.keys_of(stored))
    verdict = verdicts.verdict
    faults.add(origin[verdict == Verdict.CONFLICT], "version", TAKEN)

    taken = order[verdict[order] != Verdict.CONFLICT]
    chosen = taken[verdict[taken] != Verdict.UNCHANGED]
    new, owner = table.take(chosen), known.of_row[chosen]
    filed_with = _file_new_versions(new, owner, known, stored, fallback)
    records = new.select(["fiscal_year", "version", "filed_on", *ACCOUNTS, "indicators"])
    for name in ("segment", "activity_code", "sector"):
        values = list(map(attrgetter(name), filed_with))
        records = records.append_column(name, pa.array(values, pa.string()))
    load = Load(
        known=known,
        verdict=verdict,
        journal=_journal(rows, taken, chosen, verdicts),
        journal_owner=known.of_row[taken],
        touched=np.bincount(owner, minlength=len(known.id)) > 0,
        records=records,
        owner=owner,
    )
    return load, verdicts
