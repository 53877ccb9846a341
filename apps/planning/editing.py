"""Changes to a plan's cases: adding, removing and assigning."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.db import connection, transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.errors import Refusal
from apps.core.models import Policy, Role, User
from apps.planning.brief import Brief
from apps.planning.drafting import describe_cases
from apps.planning.eligibility import LEFT_OUT, find_pool
from apps.planning.models import Case, Plan
from apps.register.models import Source, Taxpayer
from apps.scoring.loading import active_set, segment_reading


def locked(plan: Plan, *states: str) -> Plan:
    """The plan as it is now, held until the transaction ends."""
    plan = Plan.objects.select_for_update().get(pk=plan.pk)
    if plan.state not in states:
        raise Refusal(
            _("This plan is now %(state)s, so that cannot be done.")
            % {"state": plan.get_state_display().lower()}
        )
    return plan


def settle(plan: Plan) -> None:
    """Close the gaps in a draft's ranks, and forecast it again."""
    table = Case._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET rank = place FROM ("
            "SELECT id AS moved, row_number() OVER (ORDER BY rank, id) AS place "
            f"FROM {table} WHERE plan_id = %s AND rank IS NOT NULL"
            ") AS listed WHERE id = moved AND rank <> place",
            [plan.pk],
        )
    figures = plan.cases.exclude(rank=None).values_list("chance", "amount")
    spread = segment_reading(plan.model_set, plan.segment, Policy.current()).spread
    forecast = spread.forecast(*np.array(figures).reshape(-1, 2).T)
    Plan.objects.filter(pk=plan.pk).update(**forecast._asdict())


def add_case(plan: Plan, taxpayer: Taxpayer, reason: str, user: User) -> None:
    policy = Policy.current()
    if plan.model_set != active_set():
        raise Refusal(
            _(
                "Another model set has become active since this plan was drafted. Draft it again "
                "to add cases."
            )
        )
    brief = replace(Brief(**plan.brief), years=[])
    pool = find_pool(brief, plan.model_set, policy, taxpayer.pk)
    if not len(pool.candidates):
        # The rules come in order, and the last one that applied took what was left.
        causes = [LEFT_OUT[rule] for rule, count in pool.left_out.items() if count]
        cause = (
            _("plans leave out %s") % causes[-1]
            if causes
            else _("it has no scored declaration in this plan's segment and office")
        )
        raise Refusal(
            _("%(firm)s cannot be added: %(cause)s.") % {"firm": taxpayer, "cause": cause}
        )
    reading = segment_reading(plan.model_set, plan.segment, policy, brief.threshold)
    (fields,) = describe_cases(pool.candidates, pool, reading, plan.model_set, policy)
    with transaction.atomic():
        plan = locked(plan, Plan.State.DRAFT, Plan.State.RETURNED)
        listed = plan.cases.exclude(rank=None)
        if listed.filter(taxpayer=taxpayer).exists():
            raise Refusal(_("%(firm)s is already in this plan.") % {"firm": taxpayer})
        plan.cases.filter(taxpayer=taxpayer).delete()
        Case.objects.create(
            plan=plan,
            **fields | {"rank": listed.count() + 1, "source": Source.OFFICER, "note": reason},
        )
        settle(plan)
        events.record(user, "add case", plan, f"{taxpayer.tin}: {reason}")


def drop(plan: Plan, cases: QuerySet[Case], reason: str, user: User) -> int:
    """In a draft they leave the list. An approved list is frozen, so there they keep their rank."""
    tins = list(cases.values_list("taxpayer__tin", flat=True))
    out_of_list = {"rank": None} if plan.is_editable else {}
    cases.update(
        state=Case.State.DROPPED, note=reason, reserved=False, assignee=None, **out_of_list
    )
    if plan.is_editable:
        settle(plan)
    events.record(user, "remove case", plan, f"{', '.join(tins)}: {reason}")
    return len(tins)


def removable(cases: QuerySet[Case]) -> QuerySet[Case]:
    cases = cases.filter(state__in=Case.NOT_OPENED)
    if cases.filter(source=Source.RANDOM).exists():
        raise Refusal(
            _(
                "A random case cannot be removed: the random sample is the only unbiased view of "
                "the register."
            )
        )
    if not cases.exists():
        raise Refusal(_("Only a case that is still waiting to be opened can be removed."))
    return cases


@transaction.atomic
def remove_cases(plan: Plan, cases: QuerySet[Case], reason: str, user: User) -> int:
    plan = locked(plan, Plan.State.DRAFT, Plan.State.RETURNED, Plan.State.APPROVED)
    return drop(plan, removable(cases), reason, user)


def controllers() -> QuerySet[User]:
    return User.objects.filter(role=Role.CONTROLLER, is_active=True)


@transaction.atomic
def assign(plan: Plan, cases: QuerySet[Case], team: Sequence[User], user: User) -> tuple[int, int]:
    """Give each case to the least busy member of the team in its office.

    Returns how many were assigned, and how many had no such member.
    """
    live = Q(
        cases__state__in=[Case.State.ASSIGNED, Case.State.OPENED],
        cases__plan__state=Plan.State.APPROVED,
    )
    load = dict(controllers().annotate(busy=Count("cases", filter=live)).values_list("pk", "busy"))
    given: dict[int, list[int]] = defaultdict(list)
    unmatched = 0
    for case, office in cases.filter(state__in=[*Case.NOT_OPENED, Case.State.OPENED]).values_list(
        "pk", "taxpayer__office"
    ):
        if able := [member.pk for member in team if member.office_id == office]:
            given[member := min(able, key=load.__getitem__)].append(case)
            load[member] += 1
        else:
            unmatched += 1
    for member, own in given.items():
        for start in range(0, len(own), 10_000):
            Case.objects.filter(pk__in=own[start : start + 10_000]).update(assignee=member)
    plan.cases.filter(state=Case.State.PLANNED).exclude(assignee=None).update(
        state=Case.State.ASSIGNED
    )
    assigned = sum(map(len, given.values()))
    if assigned:
        events.record(user, "assign", plan, f"{assigned} cases")
    return assigned, unmatched
