"""Finds taxpayers by what an officer types."""

from django.db.models import Q, QuerySet

from apps.register.models import Taxpayer

MOST_LOST_ZEROS = 15


def with_zeros(tin: str) -> list[str]:
    return ["0" * zeros + tin for zeros in range(1, MOST_LOST_ZEROS + 1)]


def spellings(typed: str) -> list[str]:
    """A tax number may be typed in groups, or copied from a sheet that dropped its zeros."""
    compact = typed.replace(" ", "")
    return [typed, compact, *with_zeros(compact)]


def searched(text: str) -> QuerySet[Taxpayer]:
    by_number = Q(tin__startswith=text) | Q(tin__in=spellings(text))
    return Taxpayer.objects.published().filter(by_number | Q(name__icontains=text))
