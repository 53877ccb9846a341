"""The plans, one plan's cases and progress, and its export."""

from django.db.models import Count, Q, Sum
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from apps.core import events, tables
from apps.core.access import Request, allow, restrict
from apps.core.guard import token_for
from apps.core.listing import listing
from apps.core.models import Policy, Role, Strategy
from apps.planning import editing, exports
from apps.planning.eligibility import LEFT_OUT
from apps.planning.forms import CaseFilter, CasesForm
from apps.planning.models import Case, Plan, expiry_horizon
from apps.planning.recoveries import Recovered, closed_cases
from apps.planning.views.lookup import find_plan, matching, review_of, version_of_cases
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


@allow(*READERS)
def plans(request: Request) -> HttpResponse:
    visible = plans_of(request.user).select_related("office", "created_by")
    rows = listing(request, visible, {"number": "pk", "quarter": "quarter"}, "-number")
    listed = cases_of(request.user).listed().filter(plan__in=[plan.pk for plan in rows.rows])
    totals = listed.order_by().values("plan").annotate(count=Count("pk"), money=Sum("expected"))
    by_plan = {own["plan"]: own for own in totals}
    context = {
        "rows": rows,
        "plans": [(own, by_plan.get(own.pk, {"count": 0, "money": 0})) for own in rows.rows],
        "waiting": visible.filter(state=Plan.State.SUBMITTED),
        "has_model": ModelSet.active() is not None,
    }
    return render(request, "planning/plans.html", context)


def plan_page(request: Request, pk: int, form: CasesForm, token: str) -> HttpResponse:
    shown, cases = find_plan(request, pk)
    listed, filters, closed = cases.listed(), CaseFilter(request.GET), closed_cases(cases)
    states = dict(listed.order_by().values_list("state").annotate(Count("pk")))
    unopened = Q(state__in=Case.NOT_OPENED)
    figures = listed.aggregate(
        given_up=Sum("expected", filter=~Q(state__in=[*Case.LIVE, Case.State.CLOSED])),
        unopened=Count("pk", filter=unopened),
        unopened_random=Count("pk", filter=unopened & Q(source="random")),
        expiring=Count("pk", filter=unopened & Q(expires_on__lt=expiry_horizon(shown.period))),
        unassigned=Count("pk", filter=Q(state__in=Case.LIVE, assignee=None)),
    )
    is_head = request.user.role == Role.HEAD
    rows = matching(cases, filters).select_related("taxpayer__batch", "assignee", "plan", "office")
    context = {
        "figures": figures,
        "recovered": Recovered.of(list(closed.values())),
        "expected_of_closed": sum(case.expected for case in closed.values()),
        "progress": [(label, states.get(state, 0)) for state, label in Case.State.choices],
        "strategy": Strategy(shown.brief["strategy"]).label,
        "left_out": [(label, shown.counts["left_out"][rule]) for rule, label in LEFT_OUT.items()],
        "carried_to": plans_of(request.user).filter(carried_from=shown).select_related("office"),
        "filter": filters,
        "rows": listing(
            request,
            rows.defer("taxpayer__batch__summary").prefetch_related("audits"),
            SORTS,
            "rank",
            rows=50,
        ),
        "removed": cases.filter(rank=None).select_related("taxpayer")[:200],
        "is_head": is_head,
        "can_edit": is_head and shown.is_editable,
        "can_act": is_head and shown.state != Plan.State.SUBMITTED,
        "team": restrict(editing.controllers(), request.user, "office").select_related("office"),
        "form": form,
        "ticked": form.ticked,
        "token": token,
    }
    return render(request, "planning/plan.html", review_of(request, shown, cases) | context)


@allow(*READERS)
def plan(request: Request, pk: int) -> HttpResponse:
    return plan_page(request, pk, CasesForm(), token_for(version_of_cases(request, pk)))


@allow(*READERS)
def export(request: Request, pk: int, form: str) -> HttpResponseBase:
    shown, cases = find_plan(request, pk)
    policy = Policy.current()
    part_of = None if sees_whole(request.user, shown) else request.user.office
    sheets = exports.sheets(shown, cases, policy, part_of=part_of)
    events.record(request.user, "export", shown, form)
    return tables.download(sheets, exports.file_name(shown), form, exports.mark_of(shown, policy))
