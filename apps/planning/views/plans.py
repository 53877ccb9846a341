"""The plans, one plan's cases and progress, and its export."""

from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from apps.core import events, tables
from apps.core.access import Request, allow, restrict
from apps.core.listing import listing
from apps.core.models import Policy, Role, Strategy
from apps.planning import editing, exports
from apps.planning.eligibility import LEFT_OUT
from apps.planning.forms import CaseFilter
from apps.planning.models import Case, Plan
from apps.planning.visibility import cases_of, plans_of, sees_whole
from apps.scoring.models import ModelSet

READERS = (Role.HEAD, Role.DIRECTOR, Role.ANALYST)
SORTS = {
    "rank": "rank",
    "name": "name",
    "expected": "expected",
    "chance": "chance",
    "expires": "expires_on",
}


def find_plan(request: Request, pk: int) -> tuple[Plan, QuerySet[Case]]:
    """A plan, and those of its cases that the user may see."""
    found = get_object_or_404(plans_of(request.user).select_related("office"), pk=pk)
    return found, cases_of(request.user).filter(plan=found)


def matching(cases: QuerySet[Case], form: CaseFilter) -> QuerySet[Case]:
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
        "taxpayer__office": given["office"],
    }
    return cases.exclude(rank=None).filter(
        **{name: value for name, value in chosen.items() if value}
    )


@allow(*READERS)
def plans(request: Request) -> HttpResponse:
    visible = plans_of(request.user).select_related("office", "created_by")
    rows = listing(request, visible, {"number": "pk", "quarter": "quarter"}, "-number")
    listed = (
        cases_of(request.user).filter(plan__in=[own.pk for own in rows.rows]).exclude(rank=None)
    )
    totals = listed.order_by().values("plan").annotate(count=Count("pk"), money=Sum("expected"))
    by_plan = {own["plan"]: own for own in totals}
    context = {
        "rows": rows,
        "plans": [(own, by_plan.get(own.pk, {"count": 0, "money": 0})) for own in rows.rows],
        "waiting": visible.filter(state=Plan.State.SUBMITTED),
        "has_model": ModelSet.active() is not None,
    }
    return render(request, "planning/plans.html", context)


@allow(*READERS)
def plan(request: Request, pk: int) -> HttpResponse:
    shown, cases = find_plan(request, pk)
    listed, form = cases.exclude(rank=None), CaseFilter(request.GET)
    states = dict(listed.order_by().values_list("state").annotate(Count("pk")))
    closed, unopened = Q(state=Case.State.CLOSED), Q(state__in=Case.NOT_OPENED)
    totals = listed.aggregate(
        count=Count("pk"),
        money=Sum("expected"),
        recovered=Sum("recovery", filter=Q(recovery__gt=0), default=0),
        expected_of_closed=Sum("expected", filter=closed, default=0),
        given_up=Sum("expected", filter=Q(state__in=[Case.State.DROPPED, Case.State.CARRIED])),
        unopened=Count("pk", filter=unopened),
        unopened_random=Count("pk", filter=unopened & Q(source="random")),
        expiring=Count("pk", filter=unopened & Q(expires_on__lt=shown.period.plus(4).start)),
    )
    whole, is_head = sees_whole(request.user, shown), request.user.role == Role.HEAD
    context = {
        "plan": shown,
        "whole": whole,
        "totals": totals,
        "progress": [(label, states.get(state, 0)) for state, label in Case.State.choices],
        "strategy": Strategy(shown.brief["strategy"]).label,
        "left_out": [(label, shown.counts["left_out"][rule]) for rule, label in LEFT_OUT.items()],
        "filter": form,
        "rows": listing(
            request,
            matching(cases, form).select_related("taxpayer", "assignee", "plan"),
            SORTS,
            "rank",
            rows=50,
        ),
        "removed": cases.filter(rank=None).select_related("taxpayer")[:200],
        "is_head": is_head,
        "can_edit": is_head and shown.is_editable,
        "can_act": is_head and shown.state != Plan.State.SUBMITTED,
        "team": restrict(editing.controllers(), request.user, "office").select_related("office"),
    }
    return render(request, "planning/plan.html", context)


@allow(*READERS)
def export(request: Request, pk: int, form: str) -> HttpResponseBase:
    shown, cases = find_plan(request, pk)
    policy = Policy.current()
    sheets = exports.sheets(shown, cases, policy, whole=sees_whole(request.user, shown))
    events.record(request.user, "export", shown, form)
    return tables.download(sheets, exports.file_name(shown), form, exports.mark_of(shown, policy))
