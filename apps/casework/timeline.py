"""What has happened to one taxpayer, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.casework.dossier import Dossier
from apps.planning.models import Case, Plan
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
        yield Entry(
            plan.decided_at, title % plan.quarter, case.note, _("approved by %s") % plan.decided_by
        )
    removed = dossier.taxpayer.cases.filter(
        rank=None, source=Source.OFFICER, plan__state=Plan.State.APPROVED
    )
    for plan in Plan.objects.filter(cases__in=removed):
        assert plan.decided_at
        yield Entry(
            plan.decided_at, _("A head of department left it off the list for %s") % plan.quarter
        )


def timeline(dossier: Dossier) -> list[Entry]:
    entries = [
        Entry(note.made_at, _("Note"), note.text, note.made_by)
        for note in dossier.taxpayer.notes.select_related("made_by")
    ]
    entries += [
        Entry(own.made_at, own.get_kind_display(), own.reason, own.made_by)
        for own in dossier.taxpayer.decisions.select_related("made_by")
    ]
    entries += _of_plans(dossier)
    said = {"nudge": _("Nudged to check it."), "review": _("Sent for review.")}
    entries += [
        Entry(
            own.received_at,
            _("The portal sent %d") % own.fiscal_year,
            said.get(own.action, ""),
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
    for own in dossier.audits:
        span = "–".join(map(str, sorted({own["first_year"], own["last_year"]})))
        for name, title in (
            ("opened_on", _("Audit of %s opened")),
            ("closed_on", _("Audit of %s closed")),
        ):
            if own[name] and not own["corrected"]:
                entries.append(Entry(_at(own[name], time.max), title % span))
    return sorted(entries, key=lambda entry: entry.at)[::-1]
