"""What a declaration takes from its taxpayer, and the taxpayer from its declarations.

Imports, filings and withdrawals all come here.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Details(NamedTuple):
    """A taxpayer's details, or those that a row gives. Empty text means not given."""

    name: str = ""
    segment: str = ""
    activity_code: str = ""
    sector: str = ""
    office: str = ""
    status: str = ""


NOT_GIVEN = Details()
NEW_TAXPAYER = Details(status="active")


def _sector_for(activity_code: str, details: Details) -> str:
    """A sector that was given holds only for the activity code that it was given with."""
    return details.sector if activity_code == details.activity_code else ""


def _overlaid(first: Details, second: Details) -> Details:
    """The first's details, with its blanks filled from the second."""
    activity_code = first.activity_code or second.activity_code
    return Details(
        first.name or second.name,
        first.segment or second.segment,
        activity_code,
        first.sector or _sector_for(activity_code, second),
        first.office or second.office,
        first.status or second.status,
    )


def corrected(taxpayer: Details, given: Details) -> Details:
    """The taxpayer after a row of a taxpayers file. An empty cell changes nothing."""
    return _overlaid(given, taxpayer)


def offered_by_portal(given: Details, taxpayer: Details, *, is_known: bool) -> Details:
    """A key cannot move a taxpayer to another segment or office."""
    return given._replace(
        segment="" if taxpayer.segment else given.segment,
        office="" if is_known or taxpayer.office else given.office,
    )


def declared(
    taxpayer: Details,
    newest_year: int,
    versions: Iterable[tuple[int, Details]],
    fallback: Details = NOT_GIVEN,
) -> tuple[list[Details], Details]:
    """What each of a taxpayer's new versions is filed with, and the taxpayer after them all.

    `versions` holds each one's fiscal year and given details, oldest first. A version takes what
    it leaves blank from the taxpayer, and failing that its segment and code from `fallback`. The
    taxpayer follows its newest year, and an older year only fills in what is blank.
    """
    filed: list[Details] = []
    followed = None
    for year, given in versions:
        if given == followed:  # most years repeat the one before, and so change nothing
            filed.append(taxpayer)
            continue
        version = _overlaid(given, taxpayer)
        if not (version.segment and version.activity_code):
            version = version._replace(
                segment=version.segment or fallback.segment,
                activity_code=version.activity_code or fallback.activity_code,
            )
        filed.append(version)
        if year >= newest_year:
            taxpayer, followed = version, given
        else:
            held = taxpayer if taxpayer.activity_code else taxpayer._replace(sector="")
            taxpayer = _overlaid(held, version)
    return filed, taxpayer
