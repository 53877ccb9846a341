"""Locks a name out after repeated failed logins."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.core import events
from apps.core.models import LoginFailure, User

MOST_FAILURES = 5
MINUTES = 15


def _digest(name: str) -> str:
    return salted_hmac("login", name.strip().casefold(), algorithm="sha256").hexdigest()


def _oldest_counted() -> datetime:
    return timezone.now() - timedelta(minutes=MINUTES)


def _failures(name: str) -> QuerySet[LoginFailure]:
    return LoginFailure.objects.filter(name_digest=_digest(name))


def begin_attempt(name: str) -> bool:
    """Whether the password may be tried. It first counts as failed, so parallel guesses count."""
    LoginFailure.objects.filter(at__lt=_oldest_counted()).delete()
    attempt = LoginFailure.objects.create(name_digest=_digest(name))
    if _failures(name).count() > MOST_FAILURES:
        attempt.delete()
        return False
    return True


def locked_out(names: Iterable[str]) -> set[str]:
    """Those of these names that cannot log in just now."""
    recent = LoginFailure.objects.filter(at__gte=_oldest_counted())
    failures = Counter(recent.values_list("name_digest", flat=True))
    return {name for name in names if failures[_digest(name)] >= MOST_FAILURES}


def record_failure(name: str) -> None:
    """A name that is nobody's stays out of the log: it may be a password in the wrong box."""
    user = User.objects.filter(username__iexact=name.strip()).first()
    subject = user.username if user else "(unknown name)"
    events.record(events.LOGIN_PAGE, "failed login", subject)
    if locked_out([name]):
        events.record(events.LOGIN_PAGE, "lock out", subject, f"for {MINUTES} minutes")


def forget(name: str) -> None:
    _failures(name).delete()
