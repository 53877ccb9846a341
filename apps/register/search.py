"""Finds taxpayers by what people type, which may have lost its leading zeros."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from apps.core.prepared import Lookup
from apps.register.models import Taxpayer

LONGEST_TIN, FEW_TINS = 40, 200
_PUBLISHED = Taxpayer.objects.published()
_TINS = Lookup(_PUBLISHED, "tin")


def with_zeros(tin: str) -> list[str]:
    return [tin.rjust(length, "0") for length in range(len(tin) + 1, LONGEST_TIN + 1)]


def lost_zeros(unknown: Collection[str]) -> dict[str, str]:
    """The tax numbers that are known ones without leading zeros, each with the known one."""
    if len(unknown) <= FEW_TINS:
        padded = [row["tin"] for row in _TINS([own for tin in unknown for own in with_zeros(tin)])]
    else:
        padded = list(_PUBLISHED.filter(tin__gte="0", tin__lt="1").values_list("tin", flat=True))
    longest = {tin.lstrip("0"): tin for tin in sorted(padded, key=len)}
    return {
        tin: twin for tin in unknown if len(twin := longest.get(tin.lstrip("0"), "")) > len(tin)
    }


def spellings(typed: str) -> list[str]:
    """A tax number may be typed in groups, or copied from a sheet that dropped its zeros."""
    compact = typed.replace(" ", "")
    return [typed, compact, *with_zeros(compact)]


def searched(text: str) -> QuerySet[Taxpayer]:
    by_number = Q(tin__startswith=text) | Q(tin__in=spellings(text))
    return _PUBLISHED.filter(by_number | Q(name__icontains=text))
