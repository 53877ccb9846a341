"""Finds a plan for its pages, and says what their forms rest on."""

from typing import Any

from django.db.models import Q
from django.shortcuts import get_object_or_404

from apps.core.access import Request
from apps.planning.changes import changes_to_cases, changes_to_plan
from apps.planning.forms import CaseFilter
from apps.planning.models import CaseSet, Decision, Plan
from apps.planning.totals import totals_of_plan
from apps.planning.visibility import cases_of, plans_of, sees_whole
from apps.scoring.cautions import cautions
from apps.scoring.upkeep import scores_are_stale

DISMISSALS_SHOWN = 10


def find_plan(request: Request, pk: int) -> tuple[Plan, CaseSet]:
    """A plan, and those of its cases that the user may see."""
    found = get_object_or_404(plans_of(request.user).select_related("office"), pk=pk)
    return found, cases_of(request.user).filter(plan=found)


def matching(cases: CaseSet, form: CaseFilter) -> CaseSet:
    if not form.is_valid():
        return cases.none()
    given = form.cleaned_data
    if given["q"]:
        cases = cases.filter(
            Q(name__icontains=given["q"]) | Q(taxpayer__tin__startswith=given["q"])
        )
    chosen = {
        "state": given["state"],
        "source": given["source"],
        "office": given["office"],
    }
    return cases.listed().filter(**{name: value for name, value in chosen.items() if value})


def version_of_cases(request: Request, pk: int) -> object:
    plan, cases = find_plan(request, pk)
    rows = cases.order_by("pk").values_list("pk", "rank", "state", "assignee")
    return plan.state, plan.drafted_at, plan.submitted_at, list(rows)


def version_of_review(request: Request, pk: int) -> object:
    """Submitting and approving also rest on what has changed about the cases."""
    plan, cases = find_plan(request, pk)
    return version_of_cases(request, pk), changes_to_cases(plan, cases), plan.model_set_id


def dismissals_of(firms: list[int]) -> dict[str, Any]:
    """For a page that names the dismissed firms which a list passed over, best first."""
    standing = Decision.objects.filter(standing=True, kind=Decision.Kind.DISMISSAL)
    found = standing.filter(taxpayer__in=firms[:500]).select_related("taxpayer", "made_by")
    in_order = sorted(found, key=lambda dismissal: firms.index(dismissal.taxpayer_id))
    return {"dismissals": in_order[:DISMISSALS_SHOWN], "dismissal_count": len(in_order)}


def review_of(request: Request, plan: Plan, cases: CaseSet) -> dict[str, Any]:
    """What the plan's page, its submission and its approval all show."""
    whole, changes = sees_whole(request.user, plan), changes_to_cases(plan, cases)
    return {
        "plan": plan,
        "whole": whole,
        "totals": totals_of_plan(plan, cases, whole=whole),
        "cautions": cautions(plan.model_set, plan.segment),
        "stale": plan.state != Plan.State.APPROVED and scores_are_stale(),
        "plan_changes": changes_to_plan(plan),
        "barred": [change for change in changes if change.bars],
        "noted": [change for change in changes if not change.bars],
        **dismissals_of(plan.counts.get("passed_over", []) if whole else []),
    }
