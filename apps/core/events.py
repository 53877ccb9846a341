"""Writes to the append-only event log."""

from apps.core.models import Event, User

COMMAND_LINE = "(command line)"


def record(user: User | None, action: str, subject: object = "", detail: str = "") -> None:
    actor = user.username if user else COMMAND_LINE
    Event.objects.create(actor=actor, action=action, subject=str(subject)[:200], detail=detail)
