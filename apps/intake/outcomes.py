"""Sets incoming audit outcomes against the stored ones."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.columns import days, filled, floats, numbers
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.intake.outsized import outsized_notices
from apps.register import audits
from apps.register.outcomes import AuditHistory, Clash, Entry, FileEntry, OutcomeRow
from apps.register.versions import Verdict
from veritas_ml.accounts import AUDIT_AMOUNTS
from veritas_ml.arrays import Array
from veritas_ml.records import first_day

# It stands for the import, which has no time or number until it is published.
UNPUBLISHED = Entry(datetime.max.replace(tzinfo=UTC), batch_id=0)
CLASHES = {
    Clash.PART_OF_A_TOTAL: (
        "fiscal_year",
        "overlaps only part of another outcome of this taxpayer; to correct that one give all of "
        "its years, and for a separate audit give each a case_no",
    ),
    Clash.SAME_CLOSING_DAY: (
        "closed_on",
        "is also the closing date of another outcome for this taxpayer and year; keep one, or "
        "give each a case_no",
    ),
    Clash.SEVERAL_AUDITS: (
        "case_no",
        "is empty, and this taxpayer has several audits of that year; say which one it is",
    ),
}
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


def _take_rows(
    before: Sequence[AuditHistory], rows: dict[int, OutcomeRow], faults: Faults
) -> tuple[list[AuditHistory], dict[int, Verdict]]:
    """One taxpayer's audits after its rows, and the verdict on each row that is good.

    The rows are listed by their origin. Without the ones that clash, the rest are tried again.
    """
    entry = FileEntry(before, UNPUBLISHED)
    verdicts = {origin: entry.take(row)[0] for origin, row in rows.items()}
    if not (clashes := entry.clashes()):
        return entry.audits, verdicts
    for origin, row in rows.items():
        if row in clashes:
            faults.add([origin], *CLASHES[clashes[row]])
    return _take_rows(before, {at: row for at, row in rows.items() if row not in clashes}, faults)


def _repeats_a_corrected_outcome(before: Sequence[AuditHistory], row: OutcomeRow) -> bool:
    found = FileEntry(before, UNPUBLISHED).repeated(row)
    return bool(found and row.closed_on and found[1].replaced_at)


def published(histories: audits.Histories, entry: Entry) -> audits.Histories:
    """The same audits, with the import's own entry in place of UNPUBLISHED."""
    for audit in (audit for listed in histories.values() for audit in listed):
        for position, line in enumerate(audit.lines):
            if line.entry == UNPUBLISHED:
                line = line._replace(entry=entry)
            if line.replaced_at == UNPUBLISHED.recorded_at:
                line = line._replace(replaced_at=entry.recorded_at)
            audit.lines[position] = line
    return histories


def reconcile(rows: pa.Table, origin: Array, faults: Faults, known: Known) -> Load:
    unknown = ~known.visible[known.of_row]
    faults.add(origin[unknown], "tin", "is not a known taxpayer; import its declarations first")
    table = rows.append_column("taxpayer_id", pa.array(known.id[known.of_row]))
    table = table.append_column("origin", pa.array(origin)).filter(~unknown)
    by_taxpayer: dict[int, dict[int, OutcomeRow]] = defaultdict(dict)
    for row in _settle_repeats(table.to_pylist(), faults):
        row |= {"case_no": row["case_no"] or "", "source": row["source"] or ""}
        outcome = OutcomeRow(*(row[name] for name in OutcomeRow._fields))
        by_taxpayer[row["taxpayer_id"]][row["origin"]] = outcome

    before, after = audits.histories_of(by_taxpayer), {}
    verdicts, taken, superseded = dict[int, Verdict](), list[OutcomeRow](), 0
    incoming = {}
    for taxpayer, given in by_taxpayer.items():
        after[taxpayer], good = _take_rows(before[taxpayer], given, faults)
        verdicts |= good
        taken += (given[at] for at in good)
        incoming[taxpayer] = [given[at] for at in good if good[at] != Verdict.UNCHANGED]
        superseded += sum(
            _repeats_a_corrected_outcome(before[taxpayer], given[at])
            for at in good
            if good[at] == Verdict.UNCHANGED
        )
    position = np.searchsorted(origin, list(verdicts))
    verdict = np.full(len(rows), Verdict.NOT_COUNTED)
    verdict[position] = list(verdicts.values())
    schema = rows.select(OutcomeRow._fields).schema
    journal = pa.Table.from_pylist([row._asdict() for row in taken], schema)
    return Load(
        known=known,
        verdict=verdict,
        journal=journal,
        journal_owner=known.of_row[position],
        touched=np.zeros(len(known.id), dtype=bool),
        audits_before=before,
        audits_after=after,
        notices=_notices(journal.filter(verdict[position] != Verdict.UNCHANGED), superseded)
        + outsized_notices(incoming),
    )
