"""The scored declarations, and the filings that the portal sent for review."""

import numpy as np
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from apps.casework.queue import QueueFilter
from apps.casework.trail import remember
from apps.core.access import SEE_TAXPAYERS, Request, allow, restrict
from apps.core.listing import listing
from apps.core.models import Policy, Segment
from apps.planning.models import Case, Decision
from apps.register.models import Taxpayer
from apps.scoring.cautions import cautions
from apps.scoring.models import ModelSet, Screening
from apps.scoring.upkeep import scores_are_stale

OTHER_MATCHES, REVIEWS_SHOWN = 10, 5


def _awaiting_review(request: Request) -> QuerySet[Screening]:
    """Until an officer refers or dismisses the firm, or an approved plan lists it."""
    return restrict(Screening.objects.filter(awaits_review=True), request.user).select_related(
        "taxpayer"
    )


@allow(*SEE_TAXPAYERS)
def reviews(request: Request) -> HttpResponse:
    rows = listing(request, _awaiting_review(request), {"received": "pk"}, "-received")
    remember(request, [(own.taxpayer_id, own.fiscal_year) for own in rows.rows])
    return render(request, "casework/reviews.html", {"rows": rows})


@allow(*SEE_TAXPAYERS)
def flagged(request: Request) -> HttpResponse:
    model_set = ModelSet.active()
    form = QueueFilter(request.GET, request.user, Policy.current(), model_set)
    rows = form.listing(request)
    firms = [score.taxpayer_id for score in rows.rows]
    decisions = {
        own.taxpayer_id: own for own in Decision.objects.filter(standing=True, taxpayer__in=firms)
    }
    live = Case.objects.filter(reserved=True, plan__state="approved", taxpayer__in=firms)
    planned = dict(live.values_list("taxpayer", "years"))
    unlisted = form.found[~np.isin(form.found, firms)][:OTHER_MATCHES].tolist()
    others = Taxpayer.objects.filter(pk__in=unlisted).select_related("office")
    waiting = _awaiting_review(request).order_by("-pk")
    remember(request, [(score.taxpayer_id, score.fiscal_year) for score in rows.rows])
    context = {
        "form": form,
        "rows": rows,
        "scores": [
            (
                score,
                decision
                if (decision := decisions.get(score.taxpayer_id))
                and decision.covers(score.fiscal_year)
                else None,
                score.fiscal_year in planned.get(score.taxpayer_id, []),
            )
            for score in rows.rows
        ],
        "others": others,
        "reviews": waiting[:REVIEWS_SHOWN],
        "unscored_referrals": form.referred_without_a_score(),
        "cautions": cautions(model_set, *Segment.values),
        "review_count": waiting.count,
        "model_set": model_set,
        "stale": scores_are_stale(),
        "filtered": any(request.GET.get(name) for name in form.fields),
    }
    return render(request, "casework/flagged.html", context)
