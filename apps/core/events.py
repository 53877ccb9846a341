"""Writes to the append-only event log."""

from apps.core.models import ApiKey, Event, User

COMMAND_LINE, LOGIN_PAGE = "(command line)", "(login page)"


def _actor(by: User | ApiKey | str | None) -> str:
    if isinstance(by, ApiKey):
        return f"key {by}"
    return by.username if isinstance(by, User) else by or COMMAND_LINE


def record(
    by: User | ApiKey | str | None, action: str, subject: object = "", detail: str = ""
) -> None:
    Event.objects.create(actor=_actor(by), action=action, subject=str(subject)[:200], detail=detail)
