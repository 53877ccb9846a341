"""The plans and cases that a user may see, and may change."""

from django.db.models import Q, QuerySet

from apps.core.access import is_national, restrict
from apps.core.models import Role, User
from apps.planning.models import Case, CaseSet, Plan
from apps.register.models import Taxpayer


def plans_of(user: User) -> QuerySet[Plan]:
    """An office's head sees its plans and, of national plans, the approved ones."""
    if is_national(user):
        return Plan.objects.all()
    if user.role != Role.HEAD:
        return Plan.objects.none()
    return Plan.objects.filter(Q(office=user.office_id) | Q(office=None, state=Plan.State.APPROVED))


def cases_of(user: User) -> CaseSet:
    """A controller learns of a case only once its plan is approved."""
    if is_national(user):
        return Case.objects.all()
    cases = Case.objects.filter(office=user.office_id)
    if user.role == Role.CONTROLLER:
        return cases.listed().filter(plan__state=Plan.State.APPROVED)
    return cases.filter(plan__in=plans_of(user))


def taxpayers_of(user: User) -> QuerySet[Taxpayer]:
    """Those whose pages the user may open. An office keeps sight of the firms that it audits."""
    published = Taxpayer.objects.published()
    if is_national(user):
        return published
    audited = cases_of(user).filter(
        Q(reserved=True) | Q(state=Case.State.CLOSED), rank__isnull=False
    )
    return restrict(published, user, "office") | published.filter(pk__in=audited.values("taxpayer"))


def sees_whole(user: User, plan: Plan) -> bool:
    return is_national(user) or plan.office_id == user.office_id
