"""All that the register and the models hold on one taxpayer."""

from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from django.utils.translation import gettext as _

from apps.casework.statements import Statements
from apps.core.errors import Refusal
from apps.core.models import Policy, User
from apps.planning.models import Case, Plan
from apps.planning.visibility import cases_of
from apps.register import model_inputs, reader
from apps.register.audits import histories_of
from apps.register.models import Audit, Taxpayer
from apps.register.outcomes import Entry, OutcomeRow
from apps.scoring import reasons
from apps.scoring.amendments import ranked_rows
from apps.scoring.loading import models_of, reading_of
from apps.scoring.models import ModelSet, Score
from veritas_ml.features import POSITION
from veritas_ml.ratios import RATIOS, ratios
from veritas_ml.timeline import Rows, current_rows


class Revision(NamedTuple):
    entry: Entry
    author: User | None
    rows: list[OutcomeRow]

    @property
    def is_closed(self) -> bool:
        return any(row.closed_on for row in self.rows)

    @property
    def recovery(self) -> int:
        return sum(row.recovery or 0 for row in self.rows)


class Dossier:
    def __init__(self, taxpayer: Taxpayer, user: User, policy: Policy, year: int | None) -> None:
        self.taxpayer, self.user, self.policy = taxpayer, user, policy
        self._declarations = reader.declaration_table(taxpayer_id=taxpayer.pk)
        self._audits = reader.audit_table(taxpayer_id=taxpayer.pk)
        self._histories = histories_of([taxpayer.pk])[taxpayer.pk]
        self.scores = list(Score.objects.live().filter(taxpayer=taxpayer).order_by("fiscal_year"))
        current = pa.array(reader.is_current(self._declarations))
        self.versions = self._declarations.append_column("current", current).to_pylist()
        self.years = sorted({version["fiscal_year"] for version in self.versions})
        self.audited_years = {
            year
            for history in self._histories
            for row in history.in_force
            if row.closed_on
            for year in row.years
        }
        self.first_open_year = policy.first_open_year(date.today())
        at_stake = {
            own.fiscal_year: own.expected
            for own in self.scores
            if own.fiscal_year >= self.first_open_year and own.fiscal_year not in self.audited_years
        }
        default = max(at_stake, key=at_stake.__getitem__, default=max(self.years, default=None))
        self.year = year if year in self.years else default
        self.score = next((own for own in self.scores if own.fiscal_year == self.year), None)
        self.model_set = ModelSet.active()
        self.statements = Statements(self.versions, self.year, policy)

    @cached_property
    def _row(self) -> Rows:
        """The chosen year, as it was scored."""
        register, models = (
            model_inputs.as_register(self._declarations, self._audits, self.policy),
            None,
        )
        with suppress(Refusal):
            models = self.model_set and models_of(self.model_set)
        rows = ranked_rows(register, models) if models else current_rows(register)
        return rows.take(rows.year == self.year)

    @property
    def ranked_version(self) -> int | None:
        """The number of the version that the score is of, if that is not the current one."""
        scored = self.score and self.score.declaration_id
        earlier = (version for version in self.versions if not version["current"])
        return next((version["number"] for version in earlier if version["id"] == scored), None)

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
    def audits(self) -> list[tuple[Audit, list[Revision]]]:
        """Newest first, each with its revisions, of which the first is in force."""
        stored = self.taxpayer.audits.in_bulk()
        authors = User.objects.filter(pk__in=self.taxpayer.outcomes.values("recorded_by")).in_bulk()
        found = [
            (
                stored[history.id],
                [
                    Revision(entry, authors.get(entry.recorded_by_id), rows)
                    for entry, rows in history.revisions()
                ][::-1],
            )
            for history in self._histories
            if history.id in stored
        ]
        return sorted(found, key=lambda pair: (pair[0].years[-1], pair[0].pk), reverse=True)

    @cached_property
    def cases(self) -> list[Case]:
        cases = cases_of(self.user).filter(taxpayer=self.taxpayer, plan__state=Plan.State.APPROVED)
        cases = cases.listed().select_related("plan__office", "plan__decided_by", "assignee")
        return list(cases.prefetch_related("audits", "carried_to__plan").order_by("-plan"))
