"""Changes to a plan's cases: adding, removing and assigning."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from apps.core import events, prepared
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.core.models import Policy, Role, User
from apps.planning import decisions
from apps.planning.brief import Brief
from apps.planning.drafting import Draft, describe_cases, record_work, store_cases
from apps.planning.eligibility import find_pool, why_not_eligible
from apps.planning.models import Case, CaseSet, Contribution, Decision, Plan
from apps.planning.progress import follow_audits, take_back_displaced
from apps.register.models import Source, Taxpayer
from apps.scoring.loading import active_set, segment_reading


def in_state(plan: Plan, *states: str) -> Plan:
    """The plan as it is now. The caller holds the desks' lock, so it stays that way."""
    plan = Plan.objects.get(pk=plan.pk)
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
    figures = plan.cases.listed().values_list("chance", "amount")
    spread = segment_reading(plan.model_set, plan.segment, Policy.current()).spread
    forecast = spread.forecast(*np.array(figures).reshape(-1, 2).T)
    Plan.objects.filter(pk=plan.pk).update(**forecast._asdict())


@holding(Lock.DESKS)
def add_case(plan: Plan, taxpayer: Taxpayer, reason: str, user: User) -> Decision | None:
    """Adding a dismissed firm overrules the dismissal, which is then returned."""
    plan, policy = in_state(plan, *Plan.EDITABLE), Policy.current()
    if plan.model_set != active_set():
        raise Refusal(
            _(
                "Another model set has become active since this plan was drafted. Choose “Draft "
                "again” on its page, which keeps your changes, and then add the case."
            )
        )
    if plan.cases.listed().filter(taxpayer=taxpayer).exists():
        raise Refusal(_("%(firm)s is already in this plan.") % {"firm": taxpayer})
    brief = replace(Brief(**plan.brief), years=[])
    pool = find_pool(brief, plan.model_set, policy, taxpayer.pk)
    if not len(pool.candidates):
        raise Refusal(
            _("%(firm)s cannot be added: %(cause)s.")
            % {"firm": taxpayer, "cause": why_not_eligible(pool)}
        )
    reading = segment_reading(plan.model_set, plan.segment, policy, brief.threshold)
    (fields,) = describe_cases(pool.candidates, pool, reading, plan.model_set, policy)
    removed = plan.cases.filter(taxpayer=taxpayer)
    carried_from = removed.values_list("carried_from", flat=True).first()
    marks = {
        "carried_from_id": carried_from,
        "reserved": carried_from is not None,
        "rank": plan.cases.listed().count() + 1,
        "source": Source.OFFICER,
        "note": reason,
        "added": True,
    }
    removed.delete()
    Case.objects.create(plan=plan, **fields | marks)
    settle(plan)
    record_work(user, "add case", plan, f"{taxpayer.tin}: {reason}")
    dismissal = decisions.standing(taxpayer) if pool.candidates.dismissed[0] else None
    if dismissal:
        decisions.end(dismissal, Decision.Ending.OVERRULED, reason, user)
    return dismissal


def drop(plan: Plan, causes: Mapping[int, str], user: User) -> None:
    """Give up cases, each for its cause. An approved list is frozen, so there they keep a rank."""
    tins = dict(plan.cases.values_list("pk", "taxpayer__tin"))
    is_frozen = plan.state == Plan.State.APPROVED
    dropped = {"state": Case.State.DROPPED.value, "reserved": False, "assignee_id": None}
    dropped |= {} if is_frozen else {"rank": None}
    prepared.update(Case, {pk: dropped | {"dropped_because": text} for pk, text in causes.items()})
    if not is_frozen:
        settle(plan)
    take_back_displaced()
    by_cause = defaultdict(list)
    for pk, cause in causes.items():
        by_cause[cause].append(tins[pk])
    for cause, listed in by_cause.items():
        events.record(user, "remove case", plan, f"{', '.join(listed)}: {cause}")


def release(plan: Plan, causes: Mapping[int, str], user: User) -> None:
    """Drop cases that nobody has judged needless, so that their referrals stand again."""
    if causes:
        drop(plan, causes, user)
        decisions.reopen_referrals(causes)


def removable(cases: CaseSet) -> CaseSet:
    if cases.unopened().filter(source=Source.RANDOM).exists():
        raise Refusal(
            _(
                "A random case cannot be removed: the random sample is the only unbiased view of "
                "the register."
            )
        )
    if not cases.unopened().exists():
        raise Refusal(_("Only a case that is still waiting to be opened can be removed."))
    return cases.unopened()


@holding(Lock.DESKS)
def remove_cases(plan: Plan, cases: CaseSet, reason: str, user: User) -> int:
    plan = in_state(plan, *Plan.EDITABLE, Plan.State.APPROVED)
    causes = dict.fromkeys(removable(cases).values_list("pk", flat=True), reason)
    drop(plan, causes, user)
    if plan.is_editable:
        Contribution.objects.get_or_create(plan=plan, user=user)
    return len(causes)


@holding(Lock.DESKS)
def redraft(plan: Plan, draft: Draft, user: User) -> None:
    """Put a new list in the plan's place. What the head added, removed or assigned stays so."""
    plan, firms = in_state(plan, *Plan.EDITABLE), {case["taxpayer_id"] for case in draft.cases}
    release(plan, draft.planner.keeping.lost(firms), user)
    rows = plan.cases.listed().values_list("taxpayer", "office", "assignee")
    assigned = {(taxpayer, office): controller for taxpayer, office, controller in rows}
    drawn_again = firms.intersection(draft.planner.keeping.removed)
    replaced = plan.cases.filter(Q(rank__isnull=False) | Q(taxpayer__in=drawn_again))
    # A carried case that was removed is given up, though the draw has listed its firm afresh.
    given_up = Case.objects.filter(carried_to__in=replaced.filter(rank=None))
    given_up.update(state=Case.State.DROPPED)
    replaced.delete()
    for case in draft.cases:
        controller = assigned.get((case["taxpayer_id"], case["office_id"]))
        if controller and "state" not in case:  # a kept case has its own
            case |= {"assignee_id": controller, "state": Case.State.ASSIGNED.value}
    store_cases(plan, draft.cases)
    Plan.objects.filter(pk=plan.pk).update(**draft.plan_fields())
    follow_audits(draft.planner.keeping.years)
    record_work(user, "redraft", plan, f"{len(draft.cases)} cases")


def controllers() -> QuerySet[User]:
    return User.objects.filter(role=Role.CONTROLLER, is_active=True)


class Assignment(NamedTuple):
    assigned: int
    unmatched: int  # cases whose office has no controller in the team
    under_way: int  # opened audits, which stayed with their controllers


@holding(Lock.DESKS)
def assign(
    plan: Plan, cases: CaseSet, team: Sequence[User], user: User, *, sharing_out: bool = True
) -> Assignment:
    """Give each case to the least busy member of the team in its office.

    An opened audit changes hands only when the head names its new controller. Naming one in the
    office to which a firm has moved passes the case to that office.
    """
    in_state(plan, *Plan.EDITABLE, Plan.State.APPROVED)
    live = Q(cases__state__in=Case.LIVE, cases__plan__state=Plan.State.APPROVED)
    load = dict(controllers().annotate(busy=Count("cases", filter=live)).values_list("pk", "busy"))
    given, unmatched, under_way = {}, 0, 0
    for case, office, moved_to, state, holder in cases.filter(state__in=Case.LIVE).values_list(
        "pk", "office", "taxpayer__office", "state", "assignee"
    ):
        offices = {office} if sharing_out or plan.office_id else {office, moved_to}
        if sharing_out and holder and state == Case.State.OPENED:
            under_way += 1
        elif able := [member for member in team if member.office_id in offices]:
            member = min(able, key=lambda member: load[member.pk])
            given[case] = {"assignee_id": member.pk, "office_id": member.office_id}
            load[member.pk] += 1
        else:
            unmatched += 1
    prepared.update(Case, given)
    plan.cases.filter(state=Case.State.PLANNED).exclude(assignee=None).update(
        state=Case.State.ASSIGNED
    )
    if given:
        events.record(user, "assign", plan, f"{len(given)} cases")
    return Assignment(len(given), unmatched, under_way)


def take_cases_from(controller: User) -> int:
    """When a controller leaves their office or role, their cases wait to be assigned again."""
    cases = controller.cases.filter(state__in=Case.LIVE)
    cases.filter(state=Case.State.ASSIGNED).update(state=Case.State.PLANNED)
    return cases.update(assignee=None)
