"""An officer refers a taxpayer for audit, or dismisses it. A head can overrule a dismissal."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from apps.core import events, prepared
from apps.core.locks import Lock, holding
from apps.core.models import User
from apps.planning.models import Case, ClearedReview, Decision
from apps.register.models import Declaration, Taxpayer
from apps.scoring.models import Screening


def standing(taxpayer: Taxpayer) -> Decision | None:
    return taxpayer.decisions.filter(standing=True).select_related("made_by").first()


def newest_year(taxpayer: Taxpayer) -> int:
    declarations = Declaration.objects.published().filter(taxpayer=taxpayer)
    return int(declarations.aggregate(year=Max("fiscal_year", default=0))["year"])


def _ended(ending: str, reason: str, user: User) -> dict[str, Any]:
    return {
        "standing": False,
        "ending": ending,
        "ended_by": user,
        "ended_at": timezone.now(),
        "ended_because": reason,
    }


@holding(Lock.DESKS)
def decide(taxpayer: Taxpayer, kind: str, reason: str, user: User) -> None:
    """It takes the place of the standing decision, and clears the filings that await review."""
    earlier = list(taxpayer.decisions.filter(standing=True).values_list("pk", flat=True))
    taxpayer.decisions.filter(pk__in=earlier).update(**_ended(Decision.Ending.REPLACED, "", user))
    decision = Decision.objects.create(
        taxpayer=taxpayer,
        kind=kind,
        reason=reason,
        through_year=newest_year(taxpayer),
        made_by=user,
    )
    ClearedReview.objects.filter(decision__in=earlier).update(decision=decision)
    for filing in taxpayer.screenings.filter(awaits_review=True):
        ClearedReview.objects.create(decision=decision, screening=filing)
    taxpayer.screenings.filter(cleared__decision=decision).update(awaits_review=False)
    events.record(user, kind, taxpayer.tin, reason)


@holding(Lock.DESKS)
def end(decision: Decision, ending: str, reason: str, user: User) -> None:
    """Withdraw or overrule it. The reviews that it cleared come back, a year's newest only."""
    Decision.objects.filter(pk=decision.pk).update(**_ended(ending, reason, user))
    newer = Screening.objects.filter(
        taxpayer=OuterRef("taxpayer"),
        fiscal_year=OuterRef("fiscal_year"),
        pk__gt=OuterRef("pk"),
        action=Screening.Action.REVIEW,
    )
    cleared = Screening.objects.filter(cleared__decision=decision)
    cleared.exclude(Exists(newer)).update(awaits_review=True)
    decision.cleared.all().delete()
    action = "overrule dismissal" if ending == Decision.Ending.OVERRULED else "withdraw decision"
    events.record(user, action, decision.taxpayer.tin, reason)


def settle_by_listing(cases: QuerySet[Case], user: User) -> None:
    """An approved case answers its firm's referral, and its filings that await review."""
    firms = cases.values("taxpayer")
    referrals = Decision.objects.filter(standing=True, kind=Decision.Kind.REFERRAL)
    of_the_firm = referrals.filter(taxpayer=OuterRef("taxpayer"))
    cases.filter(Exists(of_the_firm)).update(referral=of_the_firm.values("pk")[:1])
    referrals.filter(taxpayer__in=firms).update(**_ended(Decision.Ending.LISTED, "", user))
    Screening.objects.filter(awaits_review=True, taxpayer__in=firms).update(awaits_review=False)


def reopen_referrals(cases: Iterable[int]) -> None:
    """Approval ended the referrals behind these cases, but no audit came of them."""
    later = Decision.objects.filter(taxpayer=OuterRef("taxpayer"), pk__gt=OuterRef("pk"))
    for block in prepared.in_blocks(cases):
        Decision.objects.filter(cases__in=block, ending=Decision.Ending.LISTED).exclude(
            Exists(later)
        ).update(standing=True, ending="", ended_by=None, ended_at=None)
