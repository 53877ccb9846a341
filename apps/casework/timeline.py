"""What has happened to one taxpayer, newest first."""

from dataclasses import dataclass
from datetime import date, datetime, time

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.casework.dossier import Dossier
from apps.planning.models import Case


@dataclass(frozen=True)
class Entry:
    at: datetime
    title: str
    text: str = ""
    by: object = ""


def _at(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def timeline(dossier: Dossier) -> list[Entry]:
    entries = [
        Entry(note.made_at, _("Note"), note.text, note.made_by)
        for note in dossier.taxpayer.notes.select_related("made_by")
    ]
    entries += [
        Entry(own.made_at, own.get_kind_display(), own.reason, own.made_by)
        for own in dossier.taxpayer.decisions.select_related("made_by")
    ]
    entries += [
        Entry(
            case.plan.decided_at,
            _("Listed for audit in %s") % case.plan.quarter,
            "" if case.state == Case.State.DROPPED else case.note,
            case.plan.decided_by,
        )
        for case in dossier.cases
        if case.plan.decided_at
    ]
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
            entries.append(Entry(_at(own["filed_on"]), title % own))
    for own in dossier.audits:
        span = "–".join(map(str, sorted({own["first_year"], own["last_year"]})))
        for name, title in (
            ("opened_on", _("Audit of %s opened")),
            ("closed_on", _("Audit of %s closed")),
        ):
            if own[name] and not own["corrected"]:
                entries.append(Entry(_at(own[name]), title % span))
    return sorted(entries, key=lambda entry: entry.at)[::-1]
