"""The taxpayers of a request, and what each filing does to one of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from django.db.models import F

from apps.core.columns import day_number
from apps.core.prepared import Lookup
from apps.intake import fields
from apps.intake.declarations import NO_SEGMENT, TAKEN
from apps.intake.known import LOST_ZEROS
from apps.portal.parsing import Refused
from apps.register import indicators, reader
from apps.register.details import NEW_TAXPAYER, Details, declared, offered_by_portal
from apps.register.models import Batch, Declaration, Outcome, Taxpayer
from apps.register.search import lost_zeros
from apps.register.versions import Verdict, Version, in_order, judge
from veritas_ml.accounts import ACCOUNTS

Row = dict[str, Any]
# Stand-in ids for what is not stored yet. They sort last, as the real ones will.
UNSTORED = 2**40
_unstored = count(UNSTORED)
# A number far ahead would stand above every later correction.
LONGEST_VERSION_STEP = 20
_HELD = ("name", "segment", "activity_code", "sector", "status")  # a filing never moves an office
_TAXPAYERS = Lookup(
    Taxpayer.objects.annotate(batch_state=F("batch__state")), "tin", ("id", "batch_state", *_HELD)
)
_DECLARATIONS = Lookup(Declaration.objects.published(), "taxpayer_id", reader.DECLARATION_COLUMNS)
_OUTCOMES = Lookup(Outcome.objects.filter(replaced_at=None), "taxpayer_id", reader.AUDIT_COLUMNS)


def _version(row: Row) -> Version:
    figures = (*(row[name] for name in ACCOUNTS), row["indicators"])
    return Version(row["version"], day_number(row["filed_on"]), figures)


def _indicators(given: Row) -> str:
    columns = {name: np.array([given[name]]) for name in filter(fields.is_indicator, given)}
    return str(indicators.as_text(columns, 1)[0])


@dataclass
class Firm:
    id: int
    tin: str
    # As the register shows it. A taxpayer of an unfinished or withdrawn import has an id, but this
    # is None, as it is for a new one.
    known: Details | None = None
    details: Details = NEW_TAXPAYER  # as the request's filings leave it
    lost_zeros: bool = False
    years: dict[int, list[Row]] = field(default_factory=dict)  # the versions, in order of arrival
    audits: list[Row] = field(default_factory=list)

    def in_order(self, year: int) -> list[Row]:
        versions = self.years[year]
        if len(versions) == 1:
            return versions
        return [versions[at] for at, _ in in_order(list(map(_version, versions)))]

    def file(self, given: Row) -> tuple[Row, bool]:
        """The version that a filing is or repeats, and whether it is new. Raises Refused."""
        if self.lost_zeros:
            raise Refused({"tin": f"{LOST_ZEROS}; send it with them"})
        year, said = (
            given["fiscal_year"],
            Details(*(given.get(name, "") for name in Details._fields)),
        )
        offered = offered_by_portal(said, self.details, is_known=bool(self.known or self.years))
        (filed_with,), after = declared(self.details, max(self.years, default=0), [(year, offered)])
        if not filed_with.segment:
            raise Refused({"segment": NO_SEGMENT})
        declaration = {
            **{name: given.get(name) for name in ("fiscal_year", "version", "filed_on", *ACCOUNTS)},
            **{name: getattr(filed_with, name) for name in ("segment", "activity_code", "sector")},
            "id": next(_unstored),
            "taxpayer_id": self.id,
            "batch_id": None,
            "indicators": _indicators(given),
        }
        versions = self.years.get(year, [])
        stored = list(map(_version, versions))
        verdict, twin = judge(stored, _version(declaration))
        if verdict == Verdict.CONFLICT:
            raise Refused({"version": TAKEN}, 409)
        if verdict == Verdict.UNCHANGED:
            return versions[twin], False
        if (
            given.get("version", 0)
            > (in_order(stored)[-1][1] if stored else 0) + LONGEST_VERSION_STEP
        ):
            raise Refused(
                {"version": f"is over {LONGEST_VERSION_STEP} ahead of the version on file"}
            )
        self.years[year], self.details = [*versions, declaration], after
        return declaration, True


def look_up(tins: Collection[str]) -> dict[str, Firm]:
    firms, known = {}, {}
    for row in _TAXPAYERS(tins):
        firm = firms[row["tin"]] = Firm(row["id"], row["tin"])
        if row["batch_state"] in (None, Batch.State.PUBLISHED):
            firm.known = firm.details = Details(**{name: row[name] for name in _HELD})
            known[firm.id] = firm
    for row in sorted(_DECLARATIONS(known), key=lambda row: row["id"]):
        known[row["taxpayer_id"]].years.setdefault(row["fiscal_year"], []).append(row)
    for row in sorted(_OUTCOMES(known), key=lambda row: row["id"]):
        known[row["taxpayer_id"]].audits.append(row)
    firms |= {tin: Firm(next(_unstored), tin) for tin in tins if tin not in firms}
    for tin in lost_zeros([tin for tin, firm in firms.items() if not firm.known]):
        firms[tin].lost_zeros = True
    return firms
