"""Sets incoming audit outcomes against the stored ones."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.columns import arrays_of, days, filled, floats, numbers
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.planning.progress import sources_of_cases
from apps.register import reader
from apps.register.outcomes import Spans
from veritas_ml.accounts import AUDIT_AMOUNTS
from veritas_ml.arrays import Array
from veritas_ml.records import first_day

RECORD = [name for name in reader.AUDIT_COLUMNS if name != "id"]
_COMPARED = [name for name in RECORD if name != "source"]
Row = dict[str, Any]


def _total_of(rows: list[Row]) -> Row:
    """One row for a case whose total was repeated on each of its years."""

    def known(name: str) -> list[Any]:
        return [row[name] for row in rows if row[name] is not None]

    total = rows[0] | {
        "first_year": min(known("first_year")),
        "last_year": max(known("last_year")),
        "opened_on": min(known("opened_on"), default=None),
        "closed_on": max(known("closed_on"), default=None),
    }
    for name in (*AUDIT_AMOUNTS[1:], "hours"):
        total[name] = sum(known(name)) if len(set(known(name))) > 1 else rows[0][name]
    return total


def _settle_repeats(rows: list[Row], faults: Faults) -> list[Row]:
    cases: dict[Any, list[Row]] = defaultdict(list)
    for row in rows:
        marked_total = row["amount_is"] == "total" and (row["opened_on"], row["closed_on"])
        single = row["first_year"] == row["last_year"]
        cases[
            row["taxpayer_id"], (single and (row["case_no"] or marked_total)) or -1 - row["origin"]
        ].append(row)
    settled = []
    for case in cases.values():
        years = {row["first_year"] for row in case}
        marks, amounts = {row["amount_is"] for row in case}, {row["recovery"] for row in case}
        origins = [row["origin"] for row in case]
        if len(years) > 1 and marks == {"total"}:
            if len(amounts) > 1:
                faults.add(
                    origins,
                    "recovery",
                    "is marked as the case's total, but differs between its years",
                )
            elif len(years) <= max(years) - min(years):
                faults.add(
                    origins,
                    "fiscal_year",
                    "belongs to a total whose years have a gap; give each year's own amount",
                )
            else:
                settled.append(_total_of(case))
        elif len(years) > 1 and len(amounts) == 1 and case[0]["recovery"] and marks != {"yearly"}:
            faults.add(
                origins,
                "recovery",
                "is repeated on every year of its case_no. If it is the case's total, give one row "
                "with first_year and last_year, or add a column amount_is that says total; if each "
                "year recovered it, let amount_is say yearly",
            )
        else:
            settled += case
    return settled


def _check_overlaps(table: pa.Table, origin: Array, faults: Faults) -> Array:
    """Refuse rows that would replace only part of a total. Returns which rows replace another."""
    spans, incoming = Spans.of(arrays_of(table)), origin >= 0
    old, new = spans.replacements()
    closed = ~np.isnan(spans.closed)
    covered: dict[int, set[int]] = defaultdict(set)
    for replaced, replacing in zip(old.tolist(), new.tolist(), strict=True):
        covered[replaced].update(range(spans.first[replacing], spans.last[replacing] + 1))
    partly = [
        row
        for row, years in covered.items()
        if closed[row] and not years >= set(range(spans.first[row], spans.last[row] + 1))
    ]
    clash = np.isin(old, partly)
    involved = np.concatenate([old[clash], new[clash]])
    faults.add(
        origin[involved[incoming[involved]]],
        "fiscal_year",
        "overlaps only part of another outcome of this taxpayer; to correct that one give all of "
        "its years, and for a separate audit give each a case_no",
    )
    twins = incoming[old] & incoming[new] & (spans.closed[old] == spans.closed[new])
    faults.add(
        origin[np.concatenate([old[twins], new[twins]])],
        "closed_on",
        "is also the closing date of another outcome for this taxpayer and year; keep one, or "
        "give each a case_no",
    )
    return np.isin(np.arange(len(table)), new[~incoming[old]])


def _fingerprint(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in _COMPARED)


def _notices(records: pa.Table, superseded: int) -> list[str]:
    gap = floats(records["tax_after"]) - floats(records["tax_before"]) - floats(records["recovery"])
    under_way = ~filled(records["closed_on"])
    counts = {
        "Rows whose recovery is not tax_after less tax_before: {:,}. The recovery is used.": np.sum(
            np.abs(gap) > 1
        ),
        "Audits under way: {:,}. They keep their firms off new lists, and teach the models "
        "nothing yet.": under_way.sum(),
        "Rows with a recovery but no closed_on: {:,}. It counts once the audit closes.": np.sum(
            under_way & (np.abs(floats(records["recovery"])) > 0)
        ),
        "Audits that closed before their last fiscal year began: {:,}. Check the dates.": np.sum(
            days(records["closed_on"]) < first_day(numbers(records["last_year"]))
        ),
        "Rows that repeat an outcome which has since been corrected: {:,}. The correction stands; "
        "to go back, give the row a later closed_on.": superseded,
    }
    return [text.format(count) for text, count in counts.items() if count]


def reconcile(
    rows: pa.Table, origin: Array, faults: Faults, known: Known, *, typed: bool = False
) -> Load:
    """An old extract cannot bring back a corrected outcome, but one that is `typed` in can."""
    unknown = ~known.visible[known.of_row]
    faults.add(origin[unknown], "tin", "is not a known taxpayer; import its declarations first")
    rows = rows.append_column("taxpayer_id", pa.array(known.id[known.of_row])).append_column(
        "origin", pa.array(origin)
    )
    rows = rows.set_column(
        rows.column_names.index("case_no"), "case_no", rows["case_no"].fill_null("")
    )
    settled = _settle_repeats(rows.filter(~unknown).to_pylist(), faults)

    stored = reader.audit_table(**reader.of_firms(known.id[known.visible].tolist()))
    sources: dict[tuple[Any, ...], set[str]] = defaultdict(set)
    standing = set(map(_fingerprint, reader.in_force(stored).to_pylist()))
    stored = stored.select(RECORD)
    for row in stored.to_pylist():
        if not typed or _fingerprint(row) in standing:
            sources[_fingerprint(row)].add(row["source"])
    corrected = sources.keys() - standing
    superseded = sum(bool(row["closed_on"]) and _fingerprint(row) in corrected for row in settled)
    fresh = []
    for row in settled:
        seen = sources[_fingerprint(row)]
        if not seen or (row["source"] and row["source"] not in seen):
            seen.add(row["source"] or "")
            fresh.append(row)
    for row, source in zip(fresh, sources_of_cases(fresh), strict=True):
        row["source"] = row["source"] or source

    both = pa.concat_tables([stored, pa.Table.from_pylist(fresh, stored.schema)])
    origins = np.array([-1] * len(stored) + [row["origin"] for row in fresh], dtype=np.int64)
    order = np.argsort(numbers(both["taxpayer_id"]), kind="stable")
    both, origins = both.take(order), origins[order]
    replaces = _check_overlaps(both, origins, faults)
    kept = (origins >= 0) & ~np.isin(origins, faults.rows)
    records = both.filter(kept)

    by_id = np.argsort(known.id)
    owner = by_id[np.searchsorted(known.id[by_id], numbers(records["taxpayer_id"]))]
    return Load(
        kind="outcomes",
        known=known,
        touched=np.zeros(len(known.id), dtype=bool),
        records=records.drop_columns("taxpayer_id"),
        owner=owner,
        counts={
            "new": int(np.sum(kept & ~replaces)),
            "amended": int(np.sum(kept & replaces)),
            "unchanged": len(settled) - len(fresh),
        },
        notices=_notices(records, superseded),
    )
