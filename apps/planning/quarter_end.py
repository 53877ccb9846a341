"""What becomes of a plan's unopened cases: they are released, or carried over."""

from dataclasses import asdict, replace

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.models import Policy, User
from apps.planning.brief import Brief
from apps.planning.decisions import reopen_referrals
from apps.planning.drafting import describe_cases, store_cases
from apps.planning.editing import locked, settle
from apps.planning.eligibility import find_pool
from apps.planning.models import Case, Plan
from apps.scoring.loading import active_set, segment_reading

CARRIED = ("rank", "source", "inclusion", "note", "assignee_id", "state")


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
        for fields in described:
            old = waiting[fields["taxpayer_id"]]
            fields.update({name: getattr(old, name) for name in CARRIED}, carried_from_id=old.pk)
        store_cases(following, described)
        note = Subquery(following.cases.filter(carried_from=OuterRef("pk")).values("note"))
        Case.objects.filter(carried_to__plan=following).update(state=Case.State.CARRIED, note=note)
        settle(following)
        events.record(user, "draft", following, f"{following.title}: carried over from {plan}")
    return following
