"""Who may see what. Pages, fragments, exports and the API all ask here."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from apps.core.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])
M = TypeVar("M", bound=Model)

EVERYONE = tuple(Role)
SEE_TAXPAYERS = (Role.CONTROLLER, Role.HEAD, Role.DIRECTOR, Role.ANALYST)
OFFICERS = (Role.CONTROLLER, Role.HEAD)
NO_LOGIN = "no login"


class Request(HttpRequest):
    """A request that has passed `DenyByDefault`."""

    user: User


def allow(*roles: str) -> Callable[[View], View]:
    """Name the roles that may use a view. A view that names none is refused to all."""

    def mark(view: View) -> View:
        view.allowed_roles = frozenset(roles)  # type: ignore[attr-defined]
        return view

    return mark


def roles_of(view: Callable[..., Any]) -> frozenset[str]:
    return getattr(view, "allowed_roles", frozenset())


def is_national(user: User) -> bool:
    """A controller always keeps to one office; a head does if given one."""
    return user.role in (Role.DIRECTOR, Role.ANALYST) or (
        user.role == Role.HEAD and user.office_id is None
    )


def restrict(queryset: QuerySet[M], user: object, office: str = "taxpayer__office") -> QuerySet[M]:
    """The rows about taxpayers that this user may see. An API key and an administrator see none."""
    if not isinstance(user, User) or user.role not in SEE_TAXPAYERS:
        return queryset.none()
    return queryset if is_national(user) else queryset.filter(**{office: user.office_id})
