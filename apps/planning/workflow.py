"""A plan's way from draft to approval."""

from datetime import date

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import events, prepared
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.core.models import User
from apps.planning import decisions
from apps.planning.changes import changes_to_cases
from apps.planning.drafting import record_work
from apps.planning.editing import in_state, release
from apps.planning.models import Case, CaseAudit, Plan
from apps.planning.progress import follow_audits, take_back_displaced


def _require_unexpired(plan: Plan) -> None:
    """A draft counts expiry from its quarter, which may be over."""
    if expired := plan.cases.listed().unopened().filter(expires_on__lt=date.today()).count():
        raise Refusal(
            _(
                "Cases with a year that has expired since %(quarter)s: %(count)d. Draft the list "
                "again, for a current quarter."
            )
            % {"quarter": plan.quarter, "count": expired}
        )


def _require_eligible(plan: Plan, user: User, *, without_barred: bool) -> None:
    """Cases that have stopped being eligible leave the list, if the user has agreed to that."""
    _require_unexpired(plan)
    changes = changes_to_cases(plan, plan.cases.all())
    barred = {change.case: change.cause for change in changes if change.bars}
    if barred and not without_barred:
        raise Refusal(_("Cases that can no longer go ahead as listed: %d.") % len(barred))
    release(plan, barred, user)
    if not plan.cases.listed().exists():
        raise Refusal(_("This plan has no cases left."))


@holding(Lock.DESKS)
def submit(plan: Plan, user: User, *, without_barred: bool = False) -> None:
    plan = in_state(plan, *Plan.EDITABLE)
    _require_eligible(plan, user, without_barred=without_barred)
    plan.cases.listed().filter(state__in=Case.LIVE).update(reserved=True)
    Plan.objects.filter(pk=plan.pk).update(
        state=Plan.State.SUBMITTED, submitted_by=user, submitted_at=timezone.now()
    )
    record_work(user, "submit", plan)


def worked_on(plan: Plan, user: User) -> bool:
    """Whether the user had a hand in it, in whatever role they held then."""
    return plan.contributions.filter(user=user).exists()


def _decide(plan: Plan, state: str, user: User, comment: str) -> None:
    Plan.objects.filter(pk=plan.pk).update(
        state=state, decided_by=user, decided_at=timezone.now(), comment=comment
    )


@holding(Lock.DESKS)
def approve(plan: Plan, user: User, comment: str = "", *, without_barred: bool = False) -> None:
    plan = in_state(plan, Plan.State.SUBMITTED)
    if worked_on(plan, user):
        raise Refusal(_("You worked on this plan, so another director must approve it."))
    _require_eligible(plan, user, without_barred=without_barred)
    _decide(plan, Plan.State.APPROVED, user, comment)
    decisions.settle_by_listing(plan.cases.listed(), user)
    events.record(user, "approve", plan, comment)


@holding(Lock.DESKS)
def send_back(plan: Plan, user: User, comment: str) -> None:
    """It frees its firms, except those that were carried over."""
    plan = in_state(plan, Plan.State.SUBMITTED)
    plan.cases.filter(carried_from=None).update(reserved=False)
    take_back_displaced()
    _decide(plan, Plan.State.RETURNED, user, comment)
    events.record(user, "return", plan, comment)


@holding(Lock.DESKS)
def discard(plan: Plan, user: User) -> int:
    """Carried cases go back to the plan that they came from. Returns how many did."""
    plan = in_state(plan, *Plan.EDITABLE)
    events.record(user, "discard", plan, plan.title)
    carried = plan.cases.exclude(carried_from=None)
    firms = list(carried.listed().values_list("taxpayer", flat=True))
    fields = ("state", "reserved", "assignee_id", "dropped_because")
    earlier = {
        row.pop("earlier"): row for row in carried.values(*fields, earlier=F("carried_from"))
    }
    for link in CaseAudit.objects.filter(case__in=carried).select_related("case"):
        CaseAudit.objects.filter(pk=link.pk).update(case=link.case.carried_from_id)
    plan.delete()
    prepared.update(Case, earlier)
    follow_audits(firms)
    return len(firms)
