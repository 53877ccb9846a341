"""Locks a name out after repeated failed logins."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.core.models import LoginFailure

MOST_FAILURES = 5
MINUTES = 15


def _digest(name: str) -> str:
    return salted_hmac("login", name.strip().casefold(), algorithm="sha256").hexdigest()


def _failures(name: str) -> QuerySet[LoginFailure]:
    return LoginFailure.objects.filter(name_digest=_digest(name))


def begin_attempt(name: str) -> bool:
    """Whether the password may be tried. It first counts as failed, so parallel guesses count."""
    LoginFailure.objects.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
    attempt = LoginFailure.objects.create(name_digest=_digest(name))
    if _failures(name).count() > MOST_FAILURES:
        attempt.delete()
        return False
    return True


def forget(name: str) -> None:
    _failures(name).delete()
