"""An officer refers a taxpayer for audit, or dismisses it."""

from django.db import transaction
from django.db.models import Max

from apps.core import events
from apps.core.models import User
from apps.planning.models import Decision
from apps.register.models import Declaration, Taxpayer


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
