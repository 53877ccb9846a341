"""All that the register and the models hold on one taxpayer."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.errors import Refusal
from apps.core.models import Policy, User
from apps.planning.models import Case
from apps.planning.visibility import cases_of
from apps.register import model_inputs, reader
from apps.register.models import Source, Taxpayer
from apps.scoring import reasons
from apps.scoring.loading import models_of, reading_of
from apps.scoring.models import ModelSet, Score
from veritas_ml import accounts
from veritas_ml.features import POSITION
from veritas_ml.ratios import RATIOS, ratios
from veritas_ml.timeline import Rows, current_rows

YEARS_SHOWN = 5


@dataclass(frozen=True)
class Entry:
    at: datetime
    title: str
    text: str = ""
    by: object = ""


def _at(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


class Dossier:
    def __init__(self, taxpayer: Taxpayer, user: User, policy: Policy, year: int | None) -> None:
        self.taxpayer, self.user, self.policy = taxpayer, user, policy
        self._declarations = reader.declaration_table(taxpayer_id=taxpayer.pk)
        self._audits = reader.audit_table(taxpayer_id=taxpayer.pk)
        self.scores = list(Score.objects.live().filter(taxpayer=taxpayer).order_by("fiscal_year"))
        self.versions: list[dict[str, Any]] = self._declarations.append_column(
            "current", [reader.is_current(self._declarations)]
        ).to_pylist()
        self.years = sorted({version["fiscal_year"] for version in self.versions})
        most_at_stake = max(
            self.scores, key=lambda own: (not own.audited, own.expected), default=None
        )
        default = most_at_stake.fiscal_year if most_at_stake else max(self.years, default=None)
        self.year = year if year in self.years else default
        self.score = next((own for own in self.scores if own.fiscal_year == self.year), None)
        self.model_set = ModelSet.active()

    @cached_property
    def _row(self) -> Rows:
        rows = current_rows(model_inputs.as_register(self._declarations, self._audits, self.policy))
        return rows.take(rows.year == self.year)

    @cached_property
    def assessment(self) -> dict[str, Any]:
        """The chosen year's reasons and peers, or why it has no score."""
        if self.year is None:
            return {"missing": _("This taxpayer has no declaration on file.")}
        if not self._row.covered[0]:
            return {
                "missing": _(
                    "Not covered: banks and insurers file other statements, and are not scored."
                )
            }
        if self.model_set is None:
            return {"missing": _("No model is active yet.")}
        try:
            models = models_of(self.model_set)
        except Refusal as refusal:
            return {"missing": str(refusal)}
        segment = self._row.segment[0]
        if segment not in models.segments:
            return {"missing": self.model_set.report["not_scored"][segment]}
        model, (found,) = models.segments[segment], reasons.explain(models, self._row)
        return {
            "missing": None if self.score else _("This declaration is waiting to be scored."),
            "threshold": reading_of(model, self.policy).threshold,
            "chance": [reason for reason in found if reason.about == "chance"],
            "amount": [reason for reason in found if reason.about == "amount"],
            "peers": model.peers.of(model.space.matrix(self._row), self._row.sector)[0],
        }

    @property
    def sector(self) -> str:
        return str(self._row.sector[0]) if self.year else ""

    @property
    def ratios(self) -> list[tuple[str, str, str]]:
        own, peers = ratios(self._row.accounts), self.assessment.get("peers")
        shown = []
        for value, (name, ratio) in zip(own.ravel(), RATIOS.items(), strict=False):
            usual = np.nan if peers is None else peers[POSITION[name]]
            if not np.isnan(value):
                figures = (
                    "–" if np.isnan(each) else reasons.figure(each, ratio.unit)
                    for each in (value, usual)
                )
                shown.append((_(ratio.label), next(figures), next(figures)))
        return shown

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        """The current version of nearby years, and every version of the chosen one."""
        near = sorted(self.years, key=lambda year: abs(year - (self.year or 0)))[:YEARS_SHOWN]
        return [
            own
            for own in self.versions
            if own["fiscal_year"] == self.year or (own["current"] and own["fiscal_year"] in near)
        ]

    @property
    def statements(self) -> list[tuple[str, list[tuple[str, list[tuple[Any, bool]]]]]]:
        """Each statement's lines, with each figure and whether an amendment changed it."""

        def line(values: list[Any]) -> list[tuple[Any, bool]]:
            years = [column["fiscal_year"] for column in self.columns]
            return [
                (value, at > 0 and years[at] == years[at - 1] and value != values[at - 1])
                for at, value in enumerate(values)
            ]

        def money(name: str) -> list[str | None]:
            return [
                None if own[name] is None else f"{self.policy.currency.exact(own[name]):,f}"
                for own in self.columns
            ]

        indicators = [json.loads(column["indicators"]) for column in self.columns]
        groups = {
            _("Income statement"): {
                _(label): money(name) for name, label in accounts.INCOME_STATEMENT.items()
            },
            _("Balance sheet"): {
                _(label): money(name) for name, label in accounts.BALANCE_SHEET.items()
            },
            _("Indicators"): {
                name: [f"{own[name]:,}" if name in own else None for own in indicators]
                for name in sorted(set().union(*indicators))
            },
        }
        filled = {
            title: [(label, line(values)) for label, values in lines.items() if any(values)]
            for title, lines in groups.items()
        }
        return [(title, lines) for title, lines in filled.items() if lines]

    @property
    def mismatches(self) -> list[dict[str, Any]]:
        current = [
            own for own in self.versions if own["current"] and own["fiscal_year"] == self.year
        ]
        return [
            {
                "total": _(accounts.LABELS[found.identity.total]),
                "parts": " + ".join(
                    _(accounts.LABELS[name]).lower() for name in found.identity.parts
                ),
                "figures": found,
            }
            for own in current
            for found in accounts.mismatches(own)
        ]

    @cached_property
    def audits(self) -> list[dict[str, Any]]:
        """Newest first. An outcome that was corrected stays, marked; a finished open row does
        not."""
        return [
            own
            | {
                "years": list(range(own["first_year"], own["last_year"] + 1)),
                "corrected": not np.isnan(own["replaced"]),
                "picked_by": Source(own["source"]).label if own["source"] else "",
            }
            for own in sorted(
                self._audits.to_pylist(),
                key=lambda own: (own["last_year"], own["id"]),
                reverse=True,
            )
            if own["closed_on"] or np.isnan(own["replaced"])
        ]

    @cached_property
    def cases(self) -> list[Case]:
        own = cases_of(self.user).filter(
            taxpayer=self.taxpayer, plan__decided_at__isnull=False, plan__state="approved"
        )
        return list(
            own.exclude(rank=None)
            .select_related("plan__office", "plan__decided_by", "assignee")
            .order_by("-plan")
        )

    @property
    def timeline(self) -> list[Entry]:
        entries = [
            Entry(note.made_at, _("Note"), note.text, note.made_by)
            for note in self.taxpayer.notes.select_related("made_by")
        ]
        entries += [
            Entry(own.made_at, own.get_kind_display(), own.reason, own.made_by)
            for own in self.taxpayer.decisions.select_related("made_by")
        ]
        entries += [
            Entry(
                case.plan.decided_at,
                _("Listed for audit in %s") % case.plan.quarter,
                "" if case.state == Case.State.DROPPED else case.note,
                case.plan.decided_by,
            )
            for case in self.cases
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
            for own in self.taxpayer.screenings.all()
        ]
        for own in self.versions:
            if own["filed_on"]:
                title = (
                    _("Filed %(fiscal_year)s")
                    if own["number"] == 1
                    else _("Filed %(fiscal_year)s, version %(number)s")
                )
                entries.append(Entry(_at(own["filed_on"]), title % own))
        for own in self.audits:
            span = "–".join(map(str, sorted({own["first_year"], own["last_year"]})))
            for name, title in (
                ("opened_on", _("Audit of %s opened")),
                ("closed_on", _("Audit of %s closed")),
            ):
                if own[name] and not own["corrected"]:
                    entries.append(Entry(_at(own[name]), title % span))
        return sorted(entries, key=lambda entry: entry.at)[::-1]
