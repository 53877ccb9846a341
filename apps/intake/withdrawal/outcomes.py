"""Replays taxpayers' audits from the other imports' outcomes, and from those that were typed in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from apps.intake.withdrawal.statements import Journals
from apps.register.audits import Histories
from apps.register.outcomes import AuditHistory, Entry, FileEntry, OutcomeRow


class _Revision(NamedTuple):
    entry: Entry
    rows: list[OutcomeRow]
    audit: int | None = None  # an officer's form names its audit, and a file does not


def _typed_in(audits: Sequence[AuditHistory]) -> list[_Revision]:
    return [
        _Revision(entry, [line.row for line in audit.lines if line.entry == entry], audit.id)
        for audit in audits
        for entry in dict.fromkeys(line.entry for line in audit.lines)
        if entry.batch_id is None
    ]


def _replay(before: Sequence[AuditHistory], revisions: list[_Revision]) -> list[AuditHistory]:
    """An audit keeps the id of the one that its first row was in, so its case stays with it."""
    was_in = {line.row._replace(source=""): audit.id for audit in before for line in audit.lines}
    audits: list[AuditHistory] = []
    for entry, rows, named in sorted(revisions, key=lambda revision: revision.entry.recorded_at):
        if named is None:
            taking = FileEntry(audits, entry)
            for row in rows:
                _verdict, audit = taking.take(row)
                pk = was_in.get(row._replace(source=""))
                if audit.id is None and all(other.id != pk for other in taking.audits):
                    audit.id = pk
            audits = taking.audits
            continue
        holding_its_rows = (
            audit
            for audit in audits
            if any(was_in.get(line.row._replace(source="")) == named for line in audit.lines)
        )
        same_id = (audit for audit in audits if audit.id == named)
        if not (revised := next(same_id, None) or next(holding_its_rows, None)):
            audits.append(revised := AuditHistory(id=named))
        revised.revise_whole(rows, entry)
    return audits


def replayed(before: Histories, journals: Journals) -> Histories:
    revisions = defaultdict(list, {pk: _typed_in(audits) for pk, audits in before.items()})
    for batch, table in journals:
        assert batch.published_at
        entry = Entry(batch.published_at, batch.pk)
        rows = map(OutcomeRow, *(table[name].to_pylist() for name in OutcomeRow._fields))
        for taxpayer, row in zip(table["taxpayer_id"].to_pylist(), rows, strict=True):
            if not revisions[taxpayer] or revisions[taxpayer][-1].entry != entry:
                revisions[taxpayer].append(_Revision(entry, []))
            revisions[taxpayer][-1].rows.append(row)
    return {pk: _replay(audits, revisions[pk]) for pk, audits in before.items()}
