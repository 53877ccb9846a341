"""Reads audits' histories from the database, and writes them back.

Whoever writes holds the desks' lock, and then calls `planning.progress.follow_audits`.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta

import pyarrow as pa
from django.db.models import Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.core import bulk, prepared
from apps.core.deleting import delete_in_turns
from apps.register.models import Audit, Batch, Declaration, Outcome, Taxpayer
from apps.register.outcomes import AuditHistory, Entry, Line, OutcomeRow

Histories = Mapping[int, Sequence[AuditHistory]]  # by taxpayer
_REPLACEMENT = ("replaced_at", "replaced_on")


def histories_of(taxpayers: Iterable[int]) -> defaultdict[int, list[AuditHistory]]:
    found: defaultdict[int, list[AuditHistory]] = defaultdict(list)
    by_id: dict[int, AuditHistory] = {}
    fields = (*OutcomeRow._fields, *Entry._fields, *_REPLACEMENT)
    row_end = len(OutcomeRow._fields)
    for block in prepared.in_blocks(taxpayers):
        stored = Outcome.objects.filter(taxpayer__in=block).order_by("audit", "pk")
        for taxpayer, pk, source, *values in stored.values_list(
            "taxpayer", "audit", "audit__source", *fields
        ):
            if pk not in by_id:
                by_id[pk] = AuditHistory(id=pk, known_source=source)
                found[taxpayer].append(by_id[pk])
            row, entry = OutcomeRow(*values[:row_end]), Entry(*values[row_end:-2])
            by_id[pk].lines.append(Line(row, entry, *values[-2:]))
    return found


def next_moment() -> datetime:
    """Entries are ordered by time, so a host whose clock is slow must not go back in it."""
    latest = (
        Batch.objects.aggregate(at=Max("published_at"))["at"],
        Outcome.objects.filter(batch=None).aggregate(at=Max("recorded_at"))["at"],
    )
    return max([timezone.now(), *(at + timedelta(microseconds=1) for at in latest if at)])


def _fields(audit: AuditHistory) -> dict[str, object]:
    summary = audit.summary()
    return summary | {"years": json.dumps(summary["years"]), "doubt": ""}


def place(audits: QuerySet[Audit]) -> None:
    """Give audits from files the segment of the last year that they cover, if that is on file."""
    last_year = Outcome.objects.filter(audit=OuterRef(OuterRef("pk")), replaced_at=None)
    declarations = Declaration.objects.published().filter(
        taxpayer=OuterRef("taxpayer"),
        fiscal_year__lte=Subquery(last_year.order_by("-last_year").values("last_year")[:1]),
    )
    taxpayer = Taxpayer.objects.filter(pk=OuterRef("taxpayer"))
    audits.update(
        segment=Coalesce(
            Subquery(declarations.order_by("-fiscal_year", "pk").values("segment")[:1]),
            Subquery(taxpayer.values("segment")),
        ),
        office=Subquery(taxpayer.values("office")),
    )


def _insert(new: Sequence[tuple[int, AuditHistory]]) -> QuerySet[Audit]:
    """Store audits that have no id yet, and give them theirs."""
    last = Audit.objects.aggregate(last=Max("pk", default=0))["last"]
    rows = [_fields(audit) | {"taxpayer_id": taxpayer, "segment": ""} for taxpayer, audit in new]
    bulk.prepare_insert(Audit, pa.Table.from_pylist(rows))()
    inserted = Audit.objects.filter(pk__gt=last)
    ids = inserted.order_by("pk").values_list("pk", flat=True)
    for (_taxpayer, audit), pk in zip(new, ids, strict=True):
        audit.id = pk
    return inserted


def save(before: Histories, after: Histories) -> Collection[int]:
    """Store what differs between the two, and return the taxpayers for which something did."""
    stored = {audit.id: audit for audits in before.values() for audit in audits if audit.id}
    kept = {audit.id for audits in after.values() for audit in audits}
    changed = [
        (taxpayer, audit)
        for taxpayer, audits in after.items()
        for audit in audits
        if audit.id not in stored or audit.lines != stored[audit.id].lines
    ]
    gone = {
        audit.id: taxpayer
        for taxpayer in after
        for audit in before.get(taxpayer, ())
        if audit.id and audit.id not in kept
    }
    revised = {audit.id: _fields(audit) for _taxpayer, audit in changed if audit.id}
    for block in prepared.in_blocks([*revised, *gone]):
        delete_in_turns(Outcome.objects.filter(audit__in=block))
    for block in prepared.in_blocks(gone):
        Audit.objects.filter(pk__in=block).delete()
    prepared.update(Audit, revised)
    inserted = _insert([(taxpayer, audit) for taxpayer, audit in changed if audit.id is None])
    names = ("taxpayer_id", "audit_id", *OutcomeRow._fields, *Entry._fields, *_REPLACEMENT)
    rows = [
        (taxpayer, audit.id, *line.row, *line.entry, line.replaced_at, line.replaced_on)
        for taxpayer, audit in changed
        for line in audit.lines
    ]
    if rows:
        bulk.prepare_insert(Outcome, pa.table(list(map(list, zip(*rows, strict=True))), names))()
    place(inserted)
    return {*gone.values(), *(taxpayer for taxpayer, _audit in changed)}
