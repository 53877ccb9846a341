"""Sets incoming declarations against the stored versions."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, texts, whole
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.register import reader
from apps.register.versions import Verdict, Version, judge
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, matches, run_ends, run_starts
from veritas_ml.records import firm_year

REJECTED = -1
YEARS_AT_ONCE = 30_000
NO_FIGURES = "has no account or indicator"
NO_SEGMENT = "is empty, and the register has no segment for this taxpayer"
TAKEN = "is already stored with other figures; give the amendment a higher number"
_EMPTY = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Verdicts:
    verdict: Array
    # For an unchanged row: the stored version's id, or -1 less an earlier row's position.
    repeats: Array


def indicator_text(rows: pa.Table) -> pa.Array:
    """Each row's indicators as JSON with sorted keys."""
    names = sorted(filter(fields.is_indicator, rows.column_names))
    if not names:
        return pa.array(["{}"] * len(rows), pa.string())
    pairs = [
        pc.binary_join_element_wise(f',"{name}":', rows[name].cast(pa.string()), "")
        for name in names
    ]
    joined = pc.binary_join_element_wise(*pairs, "", null_handling="replace")
    return whole(pc.binary_join_element_wise("{", pc.utf8_ltrim(joined, ","), "}", ""))


def figures_of(table: pa.Table) -> list[tuple[bytes, str]]:
    """A value for each row that is equal exactly when all its figures are."""
    stacked = pa.chunked_array(
        [chunk for name in ACCOUNTS for chunk in table[name].chunks], pa.int64()
    )
    amounts = np.ascontiguousarray(numbers(stacked.fill_null(_EMPTY)).reshape(len(ACCOUNTS), -1).T)
    packed = amounts.view(f"V{8 * len(ACCOUNTS)}").ravel().tolist()
    return list(zip(packed, table["indicators"].to_pylist(), strict=True))


def has_figures(rows: pa.Table) -> Array:
    present = np.zeros(len(rows), dtype=bool)
    for name in filter(fields.is_figure, rows.column_names):
        if rows[name].null_count < len(rows):
            present |= filled(rows[name])
            if present.all():
                break
    return present


def _in_arrival_order(
    stored: pa.Table, keys: Array, wanted: Array
) -> dict[int, list[tuple[int, Version]]]:
    rows = matches(keys, np.unique(wanted))[1]
    groups: dict[int, list[tuple[int, Version]]] = defaultdict(list)
    if len(rows):
        rows = rows[np.argsort(numbers(stored["id"])[rows])]
        part = stored.take(rows)
        versions = reader.versions_of(part, figures_of(part))
        for key, own_id, version in zip(
            keys[rows].tolist(), part["id"].to_pylist(), versions, strict=True
        ):
            groups[key].append((own_id, version))
    return groups


def judge_rows(
    rows: pa.Table, keys: Array, order: Array, stored: pa.Table, stored_keys: Array
) -> Verdicts:
    """The verdict on each row in `order`. Most rows meet no other version, and need no thought."""
    verdict, repeats = np.full(len(rows), REJECTED), np.zeros(len(rows), dtype=np.int64)
    verdict[order] = Verdict.NEW
    alone = run_starts(keys[order]) & run_ends(keys[order])
    contested = order[~alone | np.isin(keys[order], stored_keys)]
    firsts = np.flatnonzero(run_starts(keys[contested]))
    for block in (
        np.split(contested, firsts[YEARS_AT_ONCE::YEARS_AT_ONCE]) if len(contested) else ()
    ):
        groups, part = _in_arrival_order(stored, stored_keys, keys[block]), rows.take(block)
        incoming = reader.versions_of(part, figures_of(part))
        for row, key, version in zip(block.tolist(), keys[block].tolist(), incoming, strict=True):
            group = groups[key]
            verdict[row], twin = own = judge([each for _, each in group], version)
            if own[0] == Verdict.UNCHANGED:
                repeats[row] = group[twin][0]
            elif own[0] != Verdict.CONFLICT:
                group.append((-1 - row, version))
    return Verdicts(verdict, repeats)


def _inherit(column: Any, known: Known, fallback: Array) -> Array:
    own = texts(column)
    return np.where(own == "", fallback[known.of_row], own)


def _update_taxpayers(
    known: Known, rows: pa.Table, rank: Array, kept: Array, newest: Array
) -> None:
    """A taxpayer follows its newest year. An older year only fills in what is blank."""
    for name in ("name", "segment", "activity_code", "sector", "office"):
        before = known.details[name]
        if rows[name].null_count == len(rows):
            continue
        filler = np.where(before == "", known.latest(rows[name], rank, kept), before)
        current = known.latest(rows[name], rank, kept & newest)
        known.updated[name] = np.where(current == "", filler, current)
    moved = known.updated["activity_code"] != known.details["activity_code"]
    stale = (
        moved
        & (known.details["activity_code"] != "")
        & (known.latest(rows["sector"], rank, kept) == "")
    )
    known.updated["sector"] = np.where(stale, "", known.updated["sector"])


def reconcile(
    rows: pa.Table,
    origin: Array,
    faults: Faults,
    known: Known,
    stored: pa.Table,
) -> tuple[Load, Verdicts]:
    """`stored` holds the known taxpayers' versions."""
    year = numbers(rows["fiscal_year"])
    rows = rows.append_column("indicators", indicator_text(rows))
    keys = firm_year(
        np.where(known.visible, known.id, -1 - np.arange(len(known.id)))[known.of_row], year
    )
    given = (
        np.nan_to_num(floats(rows["version"]), nan=np.inf),
        np.nan_to_num(days(rows["filed_on"]), nan=np.inf),
    )
    order = np.lexsort((given[1], given[0], year, known.of_row))
    rank = np.argsort(order)

    def fallback(name: str) -> Array:
        before = known.details[name]
        if rows[name].null_count == 0:
            return before
        return np.where(before == "", known.latest(rows[name], rank, rank >= 0), before)

    segment = _inherit(rows["segment"], known, fallback("segment"))
    activity = _inherit(rows["activity_code"], known, fallback("activity_code"))
    same_trade = (activity == known.details["activity_code"][known.of_row]) & known.visible[
        known.of_row
    ]
    sector = np.where(
        same_trade, _inherit(rows["sector"], known, known.details["sector"]), texts(rows["sector"])
    )

    faults.add(origin[~has_figures(rows)], "", NO_FIGURES)
    faults.add(
        origin[segment == ""],
        "segment",
        NO_SEGMENT,
    )
    good = ~np.isin(origin, faults.rows) if faults else np.ones(len(rows), dtype=bool)
    stored_keys = reader.keys_of(stored)
    verdicts = judge_rows(rows, keys, order[good[order]], stored, stored_keys)
    verdict = verdicts.verdict
    faults.add(
        origin[verdict == Verdict.CONFLICT],
        "version",
        TAKEN,
    )

    kept = (verdict == Verdict.NEW) | (verdict == Verdict.AMENDED)
    firm_end = np.searchsorted(stored_keys, firm_year(known.id + 1, np.zeros_like(known.id)))
    last_key = np.append(stored_keys, 0)[firm_end - 1][known.of_row]
    _update_taxpayers(known, rows, rank, kept, (keys >= last_key) | (keys < 0))

    chosen = order[kept[order]]
    records = rows.select(["fiscal_year", "version", "filed_on", *ACCOUNTS, "indicators"]).take(
        chosen
    )
    for name, values in (("segment", segment), ("activity_code", activity), ("sector", sector)):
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
