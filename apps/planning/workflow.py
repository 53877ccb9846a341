"""A plan's way from draft to approval, and the end of its quarter."""

from dataclasses import asdict, replace
from datetime import date

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.errors import Refusal
from apps.core.models import Event, Policy, User
from apps.planning.brief import Brief
from apps.planning.decisions import reopen_referrals
from apps.planning.drafting import describe_cases
from apps.planning.editing import drop, locked, settle
from apps.planning.eligibility import find_pool
from apps.planning.models import Case, Decision, Plan
from apps.planning.progress import follow_audits
from apps.register import reader
from apps.register.models import Taxpayer
from apps.scoring.loading import active_set, segment_reading
from apps.scoring.models import Screening

CARRIED = ("rank", "source", "inclusion", "note", "assignee_id", "state")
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


@transaction.atomic
def release(plan: Plan, cases: QuerySet[Case], user: User) -> int:
    """Free the firms whose audits were not opened."""
    locked(plan, Plan.State.APPROVED)
    reopen_referrals(cases.filter(state__in=Case.NOT_OPENED))
    released = cases.filter(state__in=Case.NOT_OPENED).update(
        state=Case.State.DROPPED, reserved=False, note=_("Released at the quarter's end.")
    )
    events.record(user, "release", plan, f"{released} cases")
    return released


def carry_over(plan: Plan, cases: QuerySet[Case], user: User) -> Plan | None:
    """Move the unopened cases to a draft for the next quarter, scored afresh.

    Those that are no longer eligible are released. None if that is all of them.
    """
    policy, model_set = Policy.current(), active_set()
    waiting = {case.taxpayer_id: case for case in cases.filter(state__in=Case.NOT_OPENED)}
    office = plan.office_id or user.office_id
    brief = replace(
        Brief(**plan.brief),
        quarter=str(plan.period.plus(1)),
        office=office,
        capacity=len(waiting),
        unit="cases",
        office_capacity={},
    )
    pool = find_pool(brief, model_set, policy, reserved_is_free=True)
    kept = pool.candidates.take(np.isin(pool.candidates.firm, list(waiting)))
    reading = segment_reading(model_set, plan.segment, policy, brief.threshold)
    described = describe_cases(kept, pool, reading, model_set, policy)
    with transaction.atomic():
        locked(plan, Plan.State.APPROVED)
        still = set(cases.filter(state__in=Case.NOT_OPENED).values_list("taxpayer", flat=True))
        described = [fields for fields in described if fields["taxpayer_id"] in still]
        release(plan, cases, user)
        if not described:
            return None
        counts = {
            "eligible": len(described),
            "qualifying": len(described),
            "left_out": dict.fromkeys(pool.left_out, 0),
            "carried_from": plan.pk,
        }
        following = Plan.objects.create(
            segment=plan.segment,
            quarter=brief.quarter,
            office_id=office,
            brief=asdict(brief),
            seed=plan.seed,
            model_set=model_set,
            counts=counts,
            created_by=user,
        )
        pairs = [(waiting[fields["taxpayer_id"]], fields) for fields in described]
        Case.objects.bulk_create(
            Case(
                plan=following,
                carried_from=old,
                **fields | {name: getattr(old, name) for name in CARRIED},
            )
            for old, fields in pairs
        )
        Case.objects.filter(carried_to__plan=following).update(state=Case.State.CARRIED, note="")
        settle(following)
        events.record(user, "draft", following, f"{following.title}: carried over from {plan}")
    return following
