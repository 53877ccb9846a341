"""The steps that move a plan on. Each shows a review page first."""

from datetime import date

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.access import Request, allow
from apps.core.forms import ReasonForm
from apps.core.models import Role
from apps.planning import quarter_end, workflow
from apps.planning.models import Case
from apps.planning.views.plans import find_plan


@allow(Role.HEAD)
def submit(request: Request, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    if request.method == "POST":
        workflow.submit(plan, request.user, drop_conflicts="drop_conflicts" in request.POST)
        messages.success(
            request,
            _("The plan is submitted, and its firms are reserved. A director decides next."),
        )
        return redirect("plan", pk)
    if not plan.is_editable:
        return redirect("plan", pk)
    context = {
        "plan": plan,
        "count": cases.exclude(rank=None).count(),
        "conflicts": (workflow.conflicts(plan) & cases).select_related("taxpayer"),
    }
    return render(request, "planning/submit.html", context)


@allow(Role.DIRECTOR)
def decide(request: Request, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    form = ReasonForm(
        request.POST if request.method == "POST" else None, use_required_attribute=False
    )
    form.fields["reason"].label = _("Comment")
    form.fields["reason"].help_text = _("Needed to return the plan; optional to approve it.")
    form.fields["reason"].required = "approve" not in request.POST
    if form.is_valid():
        step = workflow.approve if "approve" in request.POST else workflow.send_back
        step(plan, request.user, form.cleaned_data["reason"])
        messages.success(
            request,
            _("The plan is approved.") if "approve" in request.POST else _("The plan is returned."),
        )
        return redirect("plan", pk)
    listed = cases.exclude(rank=None)
    context = {
        "plan": plan,
        "form": form,
        "count": listed.count(),
        "sources": dict(listed.order_by().values_list("source").annotate(Count("pk"))),
        "removed": cases.filter(rank=None).count(),
        "below": listed.filter(below_threshold=True).count(),
        "own": workflow.is_own(plan, request.user),
    }
    return render(request, "planning/decide.html", context)


@allow(Role.HEAD, Role.ANALYST)
def discard(request: Request, pk: int) -> HttpResponse:
    plan, _cases = find_plan(request, pk)
    if request.user.role == Role.ANALYST and plan.created_by != request.user:
        raise PermissionDenied
    if request.method != "POST":
        return render(request, "planning/discard.html", {"plan": plan})
    workflow.discard(plan, request.user)
    messages.success(request, _("The draft is discarded."))
    return redirect("plans")


@allow(Role.HEAD)
def end_quarter(request: Request, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    if request.method != "POST":
        unopened = cases.filter(state__in=Case.NOT_OPENED)
        context = {
            "plan": plan,
            "count": unopened.count(),
            "random": unopened.filter(source="random").count(),
            "early": date.today() <= plan.period.end,
            "following": plan.period.plus(1),
        }
        return render(request, "planning/end_quarter.html", context)
    if "carry" not in request.POST:
        messages.success(
            request, _("Cases released: %d.") % quarter_end.release(plan, cases, request.user)
        )
    elif following := quarter_end.carry_over(plan, cases, request.user):
        messages.success(
            request,
            _(
                "The cases that are still eligible are in this draft. Submit it to reserve their "
                "firms again."
            ),
        )
        return redirect("plan", following.pk)
    else:
        messages.info(
            request, _("None of the cases is eligible next quarter, so all are released.")
        )
    return redirect("plan", pk)
