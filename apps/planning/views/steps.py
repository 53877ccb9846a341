"""The steps that move a plan on. Each shows a review page first."""

from datetime import date

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.guard import Guard, guarded
from apps.core.models import Role
from apps.planning import quarter_end, workflow
from apps.planning.changes import lost_eligibility
from apps.planning.models import CaseSet, Plan
from apps.planning.views.lookup import find_plan, review_of, version_of_cases, version_of_review
from apps.register.models import Source
from apps.scoring.upkeep import scores_are_stale


@allow(Role.HEAD)
@guarded(version_of_review)
def submit(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    if guard.accepts():
        with guard.saving():
            workflow.submit(plan, request.user, without_barred="drop_conflicts" in request.POST)
            said = _("The plan is submitted, and its firms are reserved. A director decides next.")
            return guard.done(said, "plan", pk)
    if not plan.is_editable:
        return redirect("plan", pk)
    return render(request, "planning/submit.html", review_of(request, plan, cases))


@allow(Role.DIRECTOR)
@guarded(version_of_review)
def decide(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    approving = "approve" in request.POST or "approve_the_rest" in request.POST
    form = ReasonForm(request.POST or None, use_required_attribute=False)
    form.fields["reason"].label = _("Comment")
    form.fields["reason"].help_text = _("Needed to return the plan; optional to approve it.")
    form.fields["reason"].required = not approving
    if guard.accepts(form):
        comment = form.cleaned_data["reason"]
        with guard.saving():
            if not approving:
                workflow.send_back(plan, request.user, comment)
                return guard.done(_("The plan is returned."), "plan", pk)
            without_barred = "approve_the_rest" in request.POST
            workflow.approve(plan, request.user, comment, without_barred=without_barred)
            return guard.done(_("The plan is approved."), "plan", pk)
    listed = cases.listed()
    context = {
        "form": form,
        "sources": dict(listed.order_by().values_list("source").annotate(Count("pk"))),
        "removed": cases.filter(rank=None).count(),
        "below": listed.filter(below_threshold=True).count(),
        "worked_on": workflow.worked_on(plan, request.user),
    }
    return render(request, "planning/decide.html", review_of(request, plan, cases) | context)


@allow(Role.HEAD, Role.ANALYST)
@guarded(version_of_cases)
def discard(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, _cases = find_plan(request, pk)
    if request.user.role == Role.ANALYST and plan.created_by != request.user:
        raise PermissionDenied
    if not guard.accepts():
        if not plan.is_editable:
            return redirect("plan", pk)
        return render(request, "planning/discard.html", {"plan": plan})
    with guard.saving():
        if returned := workflow.discard(plan, request.user):
            said = _("The draft is discarded. Carried cases that are back in this plan: %d.")
            return guard.done(said % returned, "plan", plan.carried_from_id)
        return guard.done(_("The draft is discarded."), "plans")


def _version_of_quarter_end(request: Request, pk: int) -> object:
    plan, cases = find_plan(request, pk)
    return version_of_cases(request, pk), lost_eligibility(plan, cases, plan.period.plus(1))


def _carry_over(request: Request, guard: Guard, plan: Plan, cases: CaseSet) -> HttpResponse:
    if scores_are_stale():
        raise Refusal(_("Scores are being brought up to date. Carry the cases over in a moment."))
    draft = quarter_end.draft_to_carry(plan, cases, request.user)
    with guard.saving():
        following = quarter_end.carry_over(plan, draft, request.user)
        if left := len(draft.planner.keeping.cases) - len(draft.cases):
            said = _(
                "Released, as they are not eligible next quarter: %(count)d. %(plan)s says why."
            )
            messages.warning(request, said % {"count": left, "plan": str(plan).capitalize()})
        if following is None:
            return guard.done("", "plan", plan.pk)
        said = _("Cases carried over to this draft, with their firms still reserved: %d.")
        return guard.done(said % len(draft.cases), "plan", following.pk)


@allow(Role.HEAD)
@guarded(_version_of_quarter_end)
def end_quarter(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, cases = find_plan(request, pk)
    unopened, following = cases.listed().unopened(), plan.period.plus(1)
    if plan.state != Plan.State.APPROVED or not unopened.exists():
        messages.info(request, _("This plan has no approved case that is waiting to be opened."))
        return redirect("plan", pk)
    if guard.accepts() and "carry" in request.POST:
        return _carry_over(request, guard, plan, cases)
    if guard.accepts():
        with guard.saving():
            released = quarter_end.release(plan, cases, request.user)
            return guard.done(_("Cases released: %d.") % released, "plan", pk)
    context = {
        "plan": plan,
        "count": unopened.count(),
        "random": unopened.filter(source=Source.RANDOM).count(),
        "early": date.today() <= plan.period.end,
        "following": following,
        "changes": lost_eligibility(plan, cases, following),
    }
    return render(request, "planning/end_quarter.html", context)
