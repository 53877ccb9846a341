"""All that the register and the models hold on one taxpayer."""

from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from django.utils.translation import gettext as _

from apps.casework.statements import Statements
from apps.core.errors import Refusal
from apps.core.models import Policy, User
from apps.planning.models import Case, Plan
from apps.planning.visibility import cases_of
from apps.register import model_inputs, reader
from apps.register.models import Source, Taxpayer
from apps.scoring import reasons
from apps.scoring.loading import models_of, reading_of
from apps.scoring.models import ModelSet, Score
from veritas_ml.features import POSITION
from veritas_ml.ratios import RATIOS, ratios
from veritas_ml.timeline import Rows, current_rows


class Dossier:
    def __init__(self, taxpayer: Taxpayer, user: User, policy: Policy, year: int | None) -> None:
        self.taxpayer, self.user, self.policy = taxpayer, user, policy
        self._declarations = reader.declaration_table(taxpayer_id=taxpayer.pk)
        self._audits = reader.audit_table(taxpayer_id=taxpayer.pk)
        self.scores = list(Score.objects.live().filter(taxpayer=taxpayer).order_by("fiscal_year"))
        current = pa.array(reader.is_current(self._declarations))
        self.versions = self._declarations.append_column("current", current).to_pylist()
        self.years = sorted({version["fiscal_year"] for version in self.versions})
        self.audited_years = {
            each
            for own in self.audits
            if own["closed_on"] and not own["corrected"]
            for each in own["years"]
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
    def audits(self) -> list[dict[str, Any]]:
        """Newest first. A corrected outcome stays, marked; a finished open row does not."""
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
        own = cases_of(self.user).filter(taxpayer=self.taxpayer, plan__state=Plan.State.APPROVED)
        return list(
            own.exclude(rank=None)
            .select_related("plan__office", "plan__decided_by", "assignee")
            .order_by("-plan")
        )
