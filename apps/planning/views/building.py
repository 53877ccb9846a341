"""Building a list: change the brief, watch the list and its forecast follow, and save a draft."""

from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.guard import Guard, guarded
from apps.core.models import Policy, Role, Segment
from apps.planning import editing
from apps.planning.brief_form import BriefForm
from apps.planning.drafting import Draft, listed_cases
from apps.planning.eligibility import LEFT_OUT
from apps.planning.keeping import Keeping
from apps.planning.models import Decision, Plan, expiry_horizon
from apps.planning.outlook import Outlook, Planner, version_of_ranking
from apps.planning.totals import totals_of_outlook
from apps.planning.views.lookup import dismissals_of, find_plan, version_of_cases
from apps.register.models import Taxpayer
from apps.scoring.cautions import cautions
from apps.scoring.loading import active_set
from apps.scoring.upkeep import scores_are_stale

DRAFTERS = (Role.HEAD, Role.ANALYST)
PREVIEW_ROWS = 25


def _unlisted_referrals(request: Request, outlook: Outlook) -> list[Decision]:
    """The standing referrals of the brief's segment and office whose firms are not eligible."""
    referrals = restrict(
        Decision.objects.filter(standing=True, kind=Decision.Kind.REFERRAL), request.user
    ).filter(taxpayer__segment=outlook.brief.segment)
    if outlook.brief.office:
        referrals = referrals.filter(taxpayer__office=outlook.brief.office)
    candidates = outlook.pool.candidates
    eligible = set(candidates.firm[candidates.referred].tolist())
    return [
        each for each in referrals.select_related("taxpayer") if each.taxpayer_id not in eligible
    ]


def _preview(request: Request, planner: Planner) -> dict[str, Any]:
    outlook = planner.outlook()
    period, candidates = outlook.brief.period, outlook.pool.candidates
    cases = listed_cases(planner, outlook, PREVIEW_ROWS, explained=False)
    taxpayers = Taxpayer.objects.in_bulk([case["taxpayer_id"] for case in cases])
    for case in cases:
        case["tin"] = taxpayers[case["taxpayer_id"]].tin
        case["expires_soon"] = case["expires_on"] < expiry_horizon(period)
    sources = outlook.chosen.source.tolist()
    spare = len(candidates) > len(outlook.cases) + candidates.dismissed.sum()
    return {
        "outlook": outlook,
        "figures": outlook.figures(),
        "totals": totals_of_outlook(outlook),
        "cases": cases,
        "sources": {name: sources.count(name) for name in ("model", "officer", "random", "kept")},
        "changes": planner.keeping.losses,
        "below": int(outlook.chosen.below_threshold.sum()),
        "can_fill": spare and not outlook.brief.fill,
        "waiting_referrals": int(candidates.referred.sum() - outlook.cases.referred.sum()),
        "unlisted_referrals": _unlisted_referrals(request, outlook),
        "is_past": period.end < date.today(),
        "left_out": [(label, outlook.pool.left_out[rule]) for rule, label in LEFT_OUT.items()],
        **dismissals_of(outlook.passed_over),
    }


def _save(request: Request, guard: Guard, planner: Planner, plan: Plan | None) -> HttpResponse:
    if scores_are_stale():
        raise Refusal(_("Scores are being brought up to date. Save the draft in a moment."))
    draft = Draft(planner)
    if not draft.cases:
        raise Refusal(_("No case is listed, so there is no draft to save."))
    with guard.saving():
        if plan is None:
            return guard.done("", "plan", draft.save(request.user).pk)
        editing.redraft(plan, draft, request.user)
        return guard.done(_("The plan is drafted again."), "plan", plan.pk)


def _builder(request: Request, guard: Guard, plan: Plan | None) -> HttpResponse:
    model_set = active_set()
    form = BriefForm(request.POST or request.GET, request.user, Policy.current(), model_set, plan)
    context: dict[str, Any] = {
        "form": form,
        "plan": plan,
        "segments": Segment.choices,
        "stale": scores_are_stale(),
        "cautions": cautions(model_set, form.data["segment"]),
    }
    if form.is_valid():
        brief = form.brief()
        try:
            keeping = Keeping.for_redraft(plan, brief.period) if plan else None
            planner = Planner(brief, keeping=keeping)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
        else:
            if guard.accepts():
                return _save(request, guard, planner, plan)
            context |= _preview(request, planner)
    response = render(request, "planning/build.html", context)
    response["HX-Replace-Url"] = f"{request.path}?{form.query()}"
    return response


def _version_of_redraft(request: Request, pk: int) -> object:
    return version_of_ranking(), version_of_cases(request, pk)


@allow(*DRAFTERS)
@guarded(lambda request: version_of_ranking())
def build(request: Request, guard: Guard) -> HttpResponse:
    return _builder(request, guard, None)


@allow(*DRAFTERS)
@guarded(_version_of_redraft)
def redraft(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, _cases = find_plan(request, pk)
    if request.user.role == Role.ANALYST and plan.created_by != request.user:
        raise PermissionDenied
    return _builder(request, guard, plan) if plan.is_editable else redirect("plan", pk)
