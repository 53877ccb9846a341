"""Keeps approved cases in step with the audits in the register, wherever those were recorded."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from apps.planning.models import Case, Plan
from apps.register import reader

Row = dict[str, Any]


def _followed() -> QuerySet[Case]:
    approved = Case.objects.filter(plan__state=Plan.State.APPROVED).select_related("plan")
    return approved.exclude(state__in=[Case.State.DROPPED, Case.State.CARRIED]).order_by("-plan")


def _belongs(audit: Row, case: Case) -> bool:
    """Whether it covers one of the case's years, and had not closed before the case was planned."""
    assert case.plan.decided_at is not None
    planned = min(case.plan.period.start, case.plan.decided_at.date())
    overlaps = any(audit["first_year"] <= year <= audit["last_year"] for year in case.years)
    return overlaps and (audit["closed_on"] is None or audit["closed_on"] >= planned)


def sources_of_cases(audits: Sequence[Row]) -> list[str]:
    """For each audit, the source of the case that it matches, if any."""
    cases = defaultdict(list)
    for case in _followed().filter(**reader.of_firms(audit["taxpayer_id"] for audit in audits)):
        cases[case.taxpayer_id].append(case)
    return [
        next((case.source for case in cases[audit["taxpayer_id"]] if _belongs(audit, case)), "")
        for audit in audits
    ]


def follow_audits(**which_cases: Any) -> None:
    cases = list(_followed().filter(**which_cases))
    audits = defaultdict(list)
    for audit in reader.in_force(
        reader.audit_table(**reader.of_firms(case.taxpayer_id for case in cases))
    ).to_pylist():
        audits[audit["taxpayer_id"]].append(audit)
    for case in cases:
        # Newest plan first, and each audit counts for one case only.
        own = [audit for audit in audits[case.taxpayer_id] if _belongs(audit, case)]
        audits[case.taxpayer_id] = [audit for audit in audits[case.taxpayer_id] if audit not in own]
        closed = bool(own) and all(audit["closed_on"] for audit in own)
        waiting = Case.State.ASSIGNED if case.assignee_id else Case.State.PLANNED
        fields = {
            "state": Case.State.CLOSED if closed else Case.State.OPENED if own else waiting,
            "opened_on": min(
                (audit["opened_on"] for audit in own if audit["opened_on"]), default=None
            ),
            "closed_on": max(audit["closed_on"] for audit in own) if closed else None,
            "recovery": sum(audit["recovery"] for audit in own) if closed else None,
        }
        if any(getattr(case, name) != value for name, value in fields.items()):
            elsewhere = Case.objects.filter(taxpayer=case.taxpayer_id, reserved=True).exclude(
                pk=case.pk
            )
            Case.objects.filter(pk=case.pk).update(
                reserved=not closed and not elsewhere.exists(), **fields
            )
