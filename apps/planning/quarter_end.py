"""What becomes of a plan's unopened cases: they are released, or carried over."""

from dataclasses import replace

from django.utils.translation import gettext as _

from apps.core import events, prepared
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.core.models import User
from apps.planning import editing
from apps.planning.brief import Brief
from apps.planning.drafting import Draft, record_work, store_cases
from apps.planning.keeping import Keeping
from apps.planning.models import Case, CaseSet, Plan
from apps.planning.outlook import Planner


@holding(Lock.DESKS)
def release(plan: Plan, cases: CaseSet, user: User) -> int:
    """Free the firms whose audits were not opened."""
    plan = editing.in_state(plan, Plan.State.APPROVED)
    waiting = cases.unopened().values_list("pk", flat=True)
    causes = dict.fromkeys(waiting, _("Released at the quarter's end."))
    editing.release(plan, causes, user)
    events.record(user, "release", plan, f"{len(causes)} cases")
    return len(causes)


def draft_to_carry(plan: Plan, cases: CaseSet, user: User) -> Draft:
    """The unopened cases, scored afresh, as a list for the next quarter with nothing else on it."""
    brief = replace(
        Brief(**plan.brief),
        quarter=str(plan.period.plus(1)),
        office=plan.office_id or user.office_id,
        capacity=0,
        unit="cases",
        years=[],
        office_capacity={},
        least={},
        most={},
    )
    return Draft(Planner(brief, keeping=Keeping.for_carrying_over(plan, cases)))


@holding(Lock.DESKS)
def carry_over(plan: Plan, draft: Draft, user: User) -> Plan | None:
    """Move the cases to their new plan, which holds on to their firms.

    Those that are no longer eligible are released, each with its cause. None if that is all.
    """
    plan, keeping = editing.in_state(plan, Plan.State.APPROVED), draft.planner.keeping
    waiting = set(plan.cases.unopened().values_list("pk", flat=True))
    if not waiting.issuperset(keeping.cases.values()):
        raise Refusal(_("Some of these cases have just been opened or moved. Try again."))
    editing.release(plan, keeping.lost({case["taxpayer_id"] for case in draft.cases}), user)
    if not draft.cases:
        return None
    fields = draft.plan_fields()
    fields["brief"]["capacity"] = len(draft.cases)
    fields["counts"] |= {"passed_over": [], "only_carried": True}
    following = Plan.objects.create(**fields, carried_from=plan, created_by=user)
    shortened = {loss.case: loss.cause for loss in keeping.losses}
    carried = {"state": Case.State.CARRIED.value, "reserved": False}
    old_cases = (case["carried_from_id"] for case in draft.cases)
    prepared.update(
        Case, {pk: carried | {"dropped_because": shortened.get(pk, "")} for pk in old_cases}
    )
    store_cases(following, draft.cases)
    record_work(user, "draft", following, f"{following.title}: carried over from {plan}")
    return following
