"""Creates users, and sets their passwords."""

import secrets

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.utils import timezone

from apps.core import events, lockout
from apps.core.errors import Refusal
from apps.core.models import Office, User

_EASILY_READ = "abcdefghjkmnpqrstuvwxyz23456789"


def new_password() -> str:
    return "-".join("".join(secrets.choice(_EASILY_READ) for _ in range(5)) for _ in range(4))


def _set(user: User, password: str) -> None:
    try:
        validate_password(password, user)
        user.set_password(password)
        user.full_clean()
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    user.save()
    lockout.forget(user.username)


def add_user(
    name: str,
    *,
    role: str,
    office: Office | None,
    password: str,
    by: User | None,
    full_name: str = "",
) -> User:
    if User.objects.filter(username__iexact=name.strip()).exists():
        raise Refusal(f"There is already a user named {name.strip()!r}.")
    user = User(username=name.strip(), full_name=full_name, role=role, office=office)
    _set(user, password)
    events.record(by, "add user", user.username, f"{role}, {office or 'no office'}")
    return user


def reset_password(user: User, password: str, by: User | None) -> None:
    """It also ends the user's logins, and any lock-out."""
    _set(user, password)
    events.record(by, "reset password", user.username)


def end_logins(user: User) -> None:
    """Without this, enabling a disabled user would bring their old browser's login back."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
