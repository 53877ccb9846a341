"""A plan's way from draft to approval."""

from datetime import date

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.errors import Refusal
from apps.core.models import Event, Policy, User
from apps.planning.editing import drop, locked
from apps.planning.models import Case, Decision, Plan
from apps.planning.progress import follow_audits
from apps.register import reader
from apps.register.models import Taxpayer
from apps.scoring.models import Screening

EDITS = ("draft", "add case", "remove case", "submit")


def conflicts(plan: Plan) -> QuerySet[Case]:
    """The listed cases that have stopped being eligible since the plan was drafted."""
    listed = plan.cases.exclude(rank=None)
    years = dict(listed.values_list("taxpayer", "years"))
    audited = {
        audit["taxpayer_id"]
        for audit in reader.in_force(
            reader.audit_table(taxpayer__in=listed.values("taxpayer"))
        ).to_pylist()
        if audit["closed_on"] is None
        or any(
            audit["first_year"] <= year <= audit["last_year"]
            for year in years[audit["taxpayer_id"]]
        )
    }
    elsewhere = Case.objects.filter(reserved=True).exclude(plan=plan).values("taxpayer")
    active = Taxpayer.objects.published().filter(status=Taxpayer.Status.ACTIVE)
    return listed.filter(
        Q(taxpayer__in=elsewhere) | Q(taxpayer__in=audited) | ~Q(taxpayer__in=active)
    )


def _require_unexpired(plan: Plan) -> None:
    """A draft counts expiry from its quarter, which may be over."""
    if expired := plan.cases.exclude(rank=None).filter(expires_on__lt=date.today()).count():
        raise Refusal(
            _(
                "Cases with a year that has expired since %(quarter)s: %(count)d. Draft the list "
                "again, for a current quarter."
            )
            % {"quarter": plan.quarter, "count": expired}
        )


@transaction.atomic
def submit(plan: Plan, user: User, *, drop_conflicts: bool = False) -> None:
    # Submissions queue on this row, so that the second sees what the first has reserved. The
    # unique constraint on reserved cases stands behind that.
    Policy.objects.select_for_update().get(pk=Policy.current().pk)
    plan = locked(plan, Plan.State.DRAFT, Plan.State.RETURNED)
    _require_unexpired(plan)
    if clashing := list(conflicts(plan).values_list("pk", flat=True)):
        if not drop_conflicts:
            raise Refusal(
                _(
                    "%d of its firms have entered another plan or an audit, or are no longer "
                    "active. Review them, and submit again."
                )
                % len(clashing)
            )
        drop(
            plan, Case.objects.filter(pk__in=clashing), _("No longer eligible at submission."), user
        )
    if not plan.cases.exclude(rank=None).update(reserved=True):
        raise Refusal(_("This plan has no cases left to submit."))
    Plan.objects.filter(pk=plan.pk).update(
        state=Plan.State.SUBMITTED, submitted_by=user, submitted_at=timezone.now()
    )
    events.record(user, "submit", plan)


def is_own(plan: Plan, user: User) -> bool:
    """Whether the user had a hand in it, in whatever role they held then."""
    return Event.objects.filter(subject=str(plan), actor=user.username, action__in=EDITS).exists()


@transaction.atomic
def approve(plan: Plan, user: User, comment: str = "") -> None:
    plan = locked(plan, Plan.State.SUBMITTED)
    _require_unexpired(plan)
    if is_own(plan, user):
        raise Refusal(_("You worked on this plan, so another director must approve it."))
    Plan.objects.filter(pk=plan.pk).update(
        state=Plan.State.APPROVED, decided_by=user, decided_at=timezone.now(), comment=comment
    )
    listed = plan.cases.exclude(rank=None).values("taxpayer")
    Decision.objects.filter(standing=True, taxpayer__in=listed).update(standing=False)
    Screening.objects.filter(awaits_review=True, taxpayer__in=listed).update(awaits_review=False)
    follow_audits(plan=plan)
    events.record(user, "approve", plan, comment)


@transaction.atomic
def send_back(plan: Plan, user: User, comment: str) -> None:
    plan = locked(plan, Plan.State.SUBMITTED)
    plan.cases.update(reserved=False)
    Plan.objects.filter(pk=plan.pk).update(
        state=Plan.State.RETURNED, decided_by=user, decided_at=timezone.now(), comment=comment
    )
    events.record(user, "return", plan, comment)


@transaction.atomic
def discard(plan: Plan, user: User) -> None:
    plan = locked(plan, Plan.State.DRAFT, Plan.State.RETURNED)
    events.record(user, "discard", plan, plan.title)
    Case.objects.filter(carried_to__plan=plan).update(
        state=Case.State.DROPPED, note=_("Carried over to a draft that was discarded.")
    )
    plan.delete()
