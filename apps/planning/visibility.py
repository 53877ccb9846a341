"""The plans and cases that a user may see, and may change."""

from django.db.models import Q, QuerySet

from apps.core.access import is_national, restrict
from apps.core.models import Role, User
from apps.planning.models import Case, Plan


def plans_of(user: User) -> QuerySet[Plan]:
    """An office's head sees its plans and, of national plans, the approved ones."""
    if is_national(user):
        return Plan.objects.all()
    if user.role != Role.HEAD:
        return Plan.objects.none()
    return Plan.objects.filter(Q(office=user.office_id) | Q(office=None, state=Plan.State.APPROVED))


def cases_of(user: User) -> QuerySet[Case]:
    """A controller learns of a case only once its plan is approved."""
    cases = restrict(Case.objects.all(), user)
    if user.role == Role.CONTROLLER:
        return cases.filter(plan__state=Plan.State.APPROVED).exclude(rank=None)
    return cases.filter(plan__in=plans_of(user))


def sees_whole(user: User, plan: Plan) -> bool:
    return is_national(user) or plan.office_id == user.office_id
