"""What has happened to one taxpayer, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import pairwise

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.casework.dossier import Dossier
from apps.core.models import Event
from apps.core.years import written_years
from apps.planning.models import Case, Decision, Plan
from apps.register.models import Source


@dataclass(frozen=True)
class Entry:
    at: datetime
    title: str
    text: str = ""
    by: object = ""


def _at(day: date, clock: time) -> datetime:
    """A record with only a date: a filing comes before the day's decisions, and an audit after."""
    return timezone.make_aware(datetime.combine(day, clock))


def _of_plans(dossier: Dossier) -> Iterator[Entry]:
    for case in dossier.cases:
        plan, dropped = case.plan, case.state == Case.State.DROPPED
        title = (
            _("Listed for audit in %s, then dropped") if dropped else _("Listed for audit in %s")
        )
        assert plan.decided_at
        text, approver = case.dropped_because or case.note, _("approved by %s") % plan.decided_by
        yield Entry(plan.decided_at, title % plan.quarter, text, approver)
    removed = dossier.taxpayer.cases.filter(
        rank=None, source=Source.OFFICER, plan__state=Plan.State.APPROVED
    )
    for plan in Plan.objects.filter(cases__in=removed):
        assert plan.decided_at
        yield Entry(
            plan.decided_at, _("A head of department left it off the list for %s") % plan.quarter
        )


def _of_decisions(dossier: Dossier) -> Iterator[Entry]:
    endings = {
        (Decision.Kind.REFERRAL.value, Decision.Ending.WITHDRAWN.value): _("Referral withdrawn"),
        (Decision.Kind.DISMISSAL.value, Decision.Ending.WITHDRAWN.value): _("Dismissal withdrawn"),
        (Decision.Kind.DISMISSAL.value, Decision.Ending.OVERRULED.value): _("Dismissal overruled"),
    }
    for decision in dossier.taxpayer.decisions.select_related("made_by", "ended_by"):
        yield Entry(
            decision.made_at, decision.get_kind_display(), decision.reason, decision.made_by
        )
        if decision.ended_at and (title := endings.get((decision.kind, decision.ending))):
            yield Entry(decision.ended_at, title, decision.ended_because, decision.ended_by)


def _of_audits(dossier: Dossier) -> Iterator[Entry]:
    for audit, revisions in dossier.audits:
        years = written_years(audit.years)
        if audit.opened_on:
            yield Entry(_at(audit.opened_on, time.max), _("Audit of %s opened") % years)
        if audit.closed_on:
            yield Entry(_at(audit.closed_on, time.max), _("Audit of %s closed") % years)
        for revision, earlier in pairwise(revisions):
            if earlier.is_closed:
                corrected = _("Outcome of %s corrected") % years
                yield Entry(
                    revision.entry.recorded_at, corrected, by=revision.author or _("by an import")
                )


def timeline(dossier: Dossier) -> list[Entry]:
    entries = [
        Entry(note.made_at, _("Note"), note.text, note.made_by)
        for note in dossier.taxpayer.notes.select_related("made_by")
    ]
    entries += [*_of_decisions(dossier), *_of_plans(dossier), *_of_audits(dossier)]
    entries += [
        Entry(event.at, _("A filing changed its details"), event.detail, event.actor)
        for event in Event.objects.filter(action="change taxpayer", subject=dossier.taxpayer.tin)
    ]
    said = {"nudge": _("Nudged to check it."), "review": _("Sent for review.")}
    entries += [
        Entry(
            own.received_at,
            _("The portal sent %d") % own.fiscal_year,
            f"{said.get(own.action, '')} {own.get_cause_display()}".strip(),
            _("receipt %s") % own.receipt,
        )
        for own in dossier.taxpayer.screenings.all()
    ]
    for own in dossier.versions:
        if own["filed_on"]:
            title = (
                _("Filed %(fiscal_year)s")
                if own["number"] == 1
                else _("Filed %(fiscal_year)s, version %(number)s")
            )
            entries.append(Entry(_at(own["filed_on"], time.min), title % own))
    return sorted(entries, key=lambda entry: entry.at)[::-1]
