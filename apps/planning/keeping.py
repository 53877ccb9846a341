"""The cases that stay, with their years and marks, when a plan is drafted again or carried over."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

from django.db.models import Q
from django.utils.translation import gettext as _

from apps.planning.changes import CaseChanges, lost_eligibility
from apps.planning.models import Case, CaseSet, Plan
from apps.planning.quarters import Quarter
from apps.scoring.models import Figures

MARKS = (
    *("source", "inclusion", "below_threshold", "note", "added", "referral_id"),
    *("assignee_id", "state", "reserved", "carried_from_id", "office_id", "office_name"),
)
# Once its audit has opened, a case keeps the forecast that it will be measured against.
FORECAST = (*(field.name for field in Figures._meta.fields), "expected_by_year", "reasons")


@dataclass(frozen=True)
class Keeping:
    """Its dictionaries are by taxpayer. With no plan, it keeps nothing."""

    plan: Plan | None = None
    cases: dict[int, int] = field(default_factory=dict)
    years: dict[int, list[int]] = field(default_factory=dict)  # those that are still eligible
    marks: dict[int, dict[str, Any]] = field(default_factory=dict)
    losses: list[CaseChanges] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)

    @classmethod
    def of(
        cls, plan: Plan, cases: CaseSet, quarter: Quarter, removed: Collection[int] = ()
    ) -> Self:
        rows = {row.pop("taxpayer"): row for row in cases.values("taxpayer", "pk", "years", *MARKS)}
        ids = {taxpayer: row.pop("pk") for taxpayer, row in rows.items()}
        years = {taxpayer: row.pop("years") for taxpayer, row in rows.items()}
        losses = lost_eligibility(plan, cases, quarter)
        years |= {loss.taxpayer: loss.years for loss in losses}
        marks: dict[int, dict[str, Any]] = {pk: dict(row) for pk, row in rows.items()}
        for row in cases.exclude(state__in=Case.NOT_OPENED).values("taxpayer", *FORECAST):
            marks[row["taxpayer"]] |= {
                name: value for name, value in row.items() if name in FORECAST
            }
        return cls(plan, ids, years, marks, losses, list(removed))

    @classmethod
    def for_redraft(cls, plan: Plan, quarter: Quarter) -> Self:
        kept = plan.cases.listed().filter(Q(added=True) | Q(carried_from__isnull=False))
        removed = plan.cases.filter(rank=None).values_list("taxpayer", flat=True)
        return cls.of(plan, kept, quarter, removed)

    @classmethod
    def for_carrying_over(cls, plan: Plan, cases: CaseSet) -> Self:
        keeping = cls.of(plan, cases.listed().unopened(), plan.period.plus(1))
        for taxpayer, case in keeping.cases.items():
            keeping.marks[taxpayer]["carried_from_id"] = case
        return keeping

    def lost(self, listed: Collection[int]) -> dict[int, str]:
        """The cases whose taxpayers are not among those listed, each with the cause."""
        causes = {loss.case: loss.cause for loss in self.losses if not loss.years}
        return {
            case: causes.get(case) or _("The active model set has no score for its years.")
            for taxpayer, case in self.cases.items()
            if taxpayer not in listed
        }
