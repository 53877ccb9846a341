"""Building a list: change the brief, watch the list and its forecast follow, and save a draft."""

from datetime import date

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.models import Policy, Role, Segment
from apps.planning.drafting import draft, listed_cases
from apps.planning.eligibility import LEFT_OUT
from apps.planning.forms import BriefForm
from apps.planning.models import expires_soon
from apps.planning.outlook import Planner
from apps.register.models import Taxpayer
from apps.scoring.loading import active_set
from apps.scoring.upkeep import scores_are_stale

DRAFTERS = (Role.HEAD, Role.ANALYST)
PREVIEW_ROWS = 25


def _preview(planner: Planner) -> dict[str, object]:
    outlook = planner.outlook()
    period = outlook.brief.period
    cases = listed_cases(planner, outlook, PREVIEW_ROWS, explained=False)
    taxpayers = Taxpayer.objects.in_bulk([case["taxpayer_id"] for case in cases])
    for case in cases:
        case["tin"] = taxpayers[case["taxpayer_id"]].tin
        case["expires_soon"] = expires_soon(case["expires_on"], period)
    sources = outlook.chosen.source.tolist()
    spare = (
        len(outlook.pool.candidates) > len(outlook.cases) + outlook.pool.candidates.dismissed.sum()
    )
    return {
        "outlook": outlook,
        "figures": outlook.figures(),
        "cases": cases,
        "sources": {source: sources.count(source) for source in ("model", "officer", "random")},
        "below": int(outlook.chosen.below_threshold.sum()),
        "can_fill": spare and not outlook.brief.fill,
        "waiting_referrals": int(
            outlook.pool.candidates.referred.sum() - outlook.cases.referred.sum()
        ),
        "is_past": period.end < date.today(),
        "short_sectors": [
            (sector, listed, least)
            for sector, least in outlook.brief.least.items()
            if (listed := int((outlook.cases.sector == sector).sum())) < least
        ],
        "left_out": [(label, outlook.pool.left_out[rule]) for rule, label in LEFT_OUT.items()],
    }


@allow(*DRAFTERS)
def build(request: Request) -> HttpResponse:
    posted = request.method == "POST"
    form = BriefForm(
        request.POST if posted else request.GET, request.user, Policy.current(), active_set()
    )
    context = {"form": form, "segments": Segment.choices, "stale": scores_are_stale()}
    if form.is_valid():
        try:
            planner = Planner(form.brief())
            if posted and context["stale"]:
                raise Refusal(_("Scores are being brought up to date. Save the draft in a moment."))
            if posted:
                return redirect("plan", draft(planner, request.user)[0].pk)
            context |= _preview(planner)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
    return render(request, "planning/build.html", context)
