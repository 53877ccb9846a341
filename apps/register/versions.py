"""The order of a declaration's versions, and what an incoming row is to them."""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import NamedTuple


class Version(NamedTuple):
    number: int | None
    filed: int | None  # a day number
    figures: Hashable = None


class Verdict(IntEnum):
    NOT_COUNTED = -1  # a bad row, or one that was folded into another
    NEW = 0
    AMENDED = 1
    UNCHANGED = 2
    CONFLICT = 3


def in_order(arrivals: Sequence[Version]) -> list[tuple[int, int]]:
    """Each version's position in `arrivals` and the number that it goes by, first to last.

    The order is by number, then date, then arrival. A version without a number or date takes the
    highest that had arrived before it, so an undated correction does replace a dated filing.
    """
    keys, highest, latest = [], 0, -(10**9)
    for position, version in enumerate(arrivals):
        number = highest if version.number is None else version.number
        filed = latest if version.filed is None else version.filed
        highest, latest = max(highest, number), max(latest, filed)
        keys.append((number, filed, position))
    ordered: list[tuple[int, int]] = []
    for _, _, position in sorted(keys):
        previous = ordered[-1][1] if ordered else 0
        ordered.append((position, max(arrivals[position].number or 0, previous + 1)))
    return ordered


def is_later(stored: Sequence[Version], incoming: Version) -> bool:
    """Whether a row says of itself that it comes after every stored version."""
    if incoming.number is not None and incoming.number != (current := in_order(stored)[-1][1]):
        return incoming.number > current
    dates = [version.filed for version in stored if version.filed is not None]
    return incoming.filed is not None and bool(dates) and incoming.filed > max(dates)


def judge(stored: Sequence[Version], incoming: Version) -> tuple[Verdict, int]:
    """The verdict and, if the row is unchanged, the position of the version that it repeats."""
    if not stored:
        return Verdict.NEW, -1
    same = [at for at, version in enumerate(stored) if version.figures == incoming.figures]
    if incoming.number is not None:
        twins = [at for at, version in enumerate(stored) if version.number == incoming.number]
        if twins:
            repeated = [at for at in twins if at in same]
            return (Verdict.UNCHANGED, repeated[-1]) if repeated else (Verdict.CONFLICT, -1)
    if same and not is_later(stored, incoming):
        return Verdict.UNCHANGED, max(same, key=lambda at: (stored[at].filed == incoming.filed, at))
    return Verdict.AMENDED, -1
