"""An officer refers a taxpayer for audit, or dismisses it."""

from django.db import transaction
from django.db.models import Max, QuerySet

from apps.core import events
from apps.core.models import User
from apps.planning.models import Case, Decision
from apps.register.models import Declaration, Source, Taxpayer


@transaction.atomic
def decide(taxpayer: Taxpayer, kind: str | None, reason: str, user: User) -> None:
    """With no kind, the standing decision is withdrawn."""
    Taxpayer.objects.select_for_update().get(pk=taxpayer.pk)
    taxpayer.decisions.filter(standing=True).update(standing=False)
    if kind:
        taxpayer.screenings.filter(awaits_review=True).update(awaits_review=False)
        last = (
            Declaration.objects.published()
            .filter(taxpayer=taxpayer)
            .aggregate(last=Max("fiscal_year"))["last"]
        )
        Decision.objects.create(
            taxpayer=taxpayer, kind=kind, reason=reason, through_year=last or 0, made_by=user
        )
    events.record(user, kind or "withdraw decision", taxpayer.tin, reason)


def reopen_referrals(released: QuerySet[Case]) -> None:
    """Approval ended the referrals behind these cases, but no audit came of them."""
    for case in released.filter(source=Source.OFFICER):
        last = Decision.objects.filter(taxpayer=case.taxpayer_id).order_by("pk").last()
        if last and last.kind == Decision.Kind.REFERRAL and last.reason == case.note:
            Decision.objects.filter(pk=last.pk).update(standing=True)
