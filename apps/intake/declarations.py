"""Works out what incoming declarations would store, and change on their taxpayers."""

import numpy as np
import pyarrow as pa

from apps.core.columns import days, filled, floats, numbers, texts
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.intake.verdicts import Verdicts, judge_rows
from apps.register import indicators, reader
from apps.register.details import FOLLOWED, INHERITED, Details, either, followed, inherited
from apps.register.versions import Verdict
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array
from veritas_ml.records import firm_year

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


def _filed_with(
    rows: pa.Table, known: Known, order: Array, rank: Array, newest: Array
) -> dict[str, Array]:
    """A row inherits from its taxpayer as the rows before it in `order` would have left that.

    A segment or activity that is still blank then comes from the taxpayer's later rows.
    """
    given = {name: texts(rows[name]) for name in INHERITED}
    firm, places = known.of_row[order], np.arange(len(order))

    def held(name: str, changes: Array) -> Array:
        last = np.maximum.accumulate(np.where((newest & changes)[order], places, -1))
        before = np.append(-1, last)[:-1]
        is_own = (before >= 0) & (firm[before] == firm)
        return np.where(is_own, given[name][order[before]], known.details[name][firm])[rank]

    taxpayer = {name: held(name, given[name] != "") for name in ("segment", "activity_code")}
    moves = either(given["activity_code"], taxpayer["activity_code"]) != taxpayer["activity_code"]
    own = inherited(given, taxpayer | {"sector": held("sector", moves | (given["sector"] != ""))})
    for name in taxpayer:
        if rows[name].null_count:
            own[name] = either(own[name], known.latest(rows[name], rank, rank >= 0)[known.of_row])
    return own


def _said(rows: pa.Table, known: Known, rank: Array, counted: Array, activity: Array) -> Details:
    """Each taxpayer's latest details among the counted rows."""
    said = {name: known.latest(rows[name], rank, counted) for name in FOLLOWED if name != "sector"}
    said["activity_code"] = either(said["activity_code"], known.details["activity_code"])
    in_that_trade = counted & (activity == said["activity_code"][known.of_row])
    return said | {"sector": known.latest(rows["sector"], rank, in_that_trade)}


def reconcile(
    rows: pa.Table, origin: Array, faults: Faults, known: Known, stored: pa.Table
) -> tuple[Load, Verdicts]:
    """`stored` holds the known taxpayers' versions."""
    rows, keys = rows.append_column("indicators", indicator_text(rows)), known.keys_of(rows)
    number = np.nan_to_num(floats(rows["version"]), nan=np.inf)
    filed = np.nan_to_num(days(rows["filed_on"]), nan=np.inf)
    order = np.lexsort((filed, number, numbers(rows["fiscal_year"]), known.of_row))
    rank = np.argsort(order)
    stored_keys = reader.keys_of(stored)
    firm_end = np.searchsorted(stored_keys, firm_year(known.id + 1, np.zeros_like(known.id)))
    newest = (keys >= np.append(stored_keys, 0)[firm_end - 1][known.of_row]) | (keys < 0)
    details = _filed_with(rows, known, order, rank, newest)
    faults.add(origin[~has_figures(rows)], "", NO_FIGURES)
    faults.add(origin[details["segment"] == ""], "segment", NO_SEGMENT)
    good = ~np.isin(origin, faults.rows) if faults else np.ones(len(rows), dtype=bool)
    verdicts = judge_rows(rows, keys, order[good[order]], stored, stored_keys)
    verdict = verdicts.verdict
    faults.add(origin[verdict == Verdict.CONFLICT], "version", TAKEN)

    kept = (verdict == Verdict.NEW) | (verdict == Verdict.AMENDED)
    said = (
        _said(rows, known, rank, own, details["activity_code"]) for own in (kept & newest, kept)
    )
    known.updated |= followed(known.details, *said)

    chosen = order[kept[order]]
    records = rows.select(["fiscal_year", "version", "filed_on", *ACCOUNTS, "indicators"]).take(
        chosen
    )
    for name, values in details.items():
        records = records.append_column(name, pa.array(values[chosen], pa.string()))
    load = Load(
        kind="declarations",
        known=known,
        touched=np.bincount(known.of_row[chosen], minlength=len(known.id)) > 0,
        records=records,
        owner=known.of_row[chosen],
        counts={
            each.name.lower(): int(np.sum(verdict == each))
            for each in Verdict
            if each != Verdict.CONFLICT
        },
    )
    return load, verdicts
