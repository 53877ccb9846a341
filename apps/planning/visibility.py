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
    """A controller learns of a case only once its plan is approved.

    When a firm moves to another office, its case stays in sight of the office whose plan it is in,
    and of the controller who is working on it.
    """
    cases = Case.objects.all()
    if is_national(user):
        return cases
    of_the_office = Q(taxpayer__office=user.office_id)
    if user.role == Role.CONTROLLER:
        working_on = Q(assignee=user, state__in=Case.LIVE)
        return cases.listed().filter(of_the_office | working_on, plan__state=Plan.State.APPROVED)
    return cases.filter(of_the_office | Q(plan__office=user.office_id), plan__in=plans_of(user))


def taxpayers_of(user: User) -> QuerySet[Taxpayer]:
    """Those whose pages the user may open."""
    published = Taxpayer.objects.published()
    if user.role != Role.CONTROLLER:
        return restrict(published, user, "office")
    working_on = cases_of(user).filter(assignee=user).values("taxpayer")
    return restrict(published, user, "office") | published.filter(pk__in=working_on)


def sees_whole(user: User, plan: Plan) -> bool:
    return is_national(user) or plan.office_id == user.office_id
