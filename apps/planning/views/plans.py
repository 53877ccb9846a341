"""The plans, one plan's cases and progress, and its export."""

from django.contrib import messages
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import events, tables
from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.listing import listing
from apps.core.models import Policy, Role, Strategy
from apps.planning import editing, exports
from apps.planning.eligibility import LEFT_OUT
from apps.planning.forms import AddCaseForm, CaseFilter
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


def _matching(cases: QuerySet[Case], form: CaseFilter) -> QuerySet[Case]:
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
            _matching(cases, form).select_related("taxpayer", "assignee", "plan"),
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


@allow(Role.HEAD)
@require_POST
def act_on_cases(request: Request, pk: int) -> HttpResponse:
    """Assign or remove the ticked cases, or all that match the page's filters."""
    shown, cases = find_plan(request, pk)
    cases = _matching(cases, CaseFilter(request.GET))
    if "all" not in request.POST:
        cases = cases.filter(
            pk__in=[
                int(own)
                for own in request.POST.getlist("case")
                if own.isdecimal() and len(own) < 15
            ]
        )
    if not cases.exists():
        raise Refusal(_("Select at least one case."))
    if "remove" in request.POST:
        form = ReasonForm(request.POST)
        if not form.is_valid():
            raise Refusal(_("Give a reason for removing them."))
        if shown.state == Plan.State.APPROVED and "confirmed" not in request.POST:
            unopened = cases.filter(state__in=Case.NOT_OPENED)
            context = unopened.aggregate(count=Count("pk"), money=Sum("expected"))
            context |= {"plan": shown, "asked": request.POST.lists()}
            return render(request, "planning/drop.html", context)
        removed = editing.remove_cases(shown, cases, form.cleaned_data["reason"], request.user)
        messages.success(request, _("Cases removed: %d.") % removed)
    else:
        chosen = request.POST.get("assignee", "")
        team = [
            own
            for own in restrict(editing.controllers(), request.user, "office")
            if chosen in ("", str(own.pk))
        ]
        assigned, unmatched = editing.assign(shown, cases, team, request.user)
        messages.success(request, _("Cases assigned: %d.") % assigned)
        if unmatched:
            cause = _("Not assigned: %d. A case can go only to a controller of its own office.")
            messages.warning(request, cause % unmatched)
    return redirect(f"{reverse('plan', args=[pk])}?{request.GET.urlencode()}")


@allow(Role.HEAD)
def add_case(request: Request, pk: int) -> HttpResponse:
    shown, _cases = find_plan(request, pk)
    form = AddCaseForm(request.POST or None, request.user)
    if form.is_valid():
        try:
            editing.add_case(
                shown, form.cleaned_data["tin"], form.cleaned_data["reason"], request.user
            )
        except Refusal as refusal:
            form.add_error("tin", str(refusal))
        else:
            messages.success(
                request, _("%s is added, at the end of the list.") % form.cleaned_data["tin"]
            )
            return redirect("plan", pk)
    return render(request, "planning/add_case.html", {"plan": shown, "form": form})


@allow(*READERS)
def export(request: Request, pk: int, form: str) -> HttpResponseBase:
    shown, cases = find_plan(request, pk)
    policy = Policy.current()
    sheets = exports.sheets(shown, cases, policy, whole=sees_whole(request.user, shown))
    events.record(request.user, "export", shown, form)
    return tables.download(sheets, exports.file_name(shown), form, exports.mark_of(shown, policy))
