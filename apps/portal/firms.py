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
from apps.intake.known import BLANK, LOST_ZEROS
from apps.portal.parsing import Refused
from apps.register import indicators, reader
from apps.register.details import FOLLOWED, Details, followed, inherited
from apps.register.models import Audit, Batch, Declaration, Taxpayer
from apps.register.search import lost_zeros
from apps.register.versions import Verdict, Version, in_order, judge
from veritas_ml.accounts import ACCOUNTS

Row = dict[str, Any]
# Stand-in ids for what is not stored yet. They sort last, as the real ones will.
UNSTORED = 2**40
_unstored = count(UNSTORED)
CHANGEABLE = ("name", "segment", "activity_code", "sector")
_TAXPAYERS = Lookup(
    Taxpayer.objects.annotate(batch_state=F("batch__state")),
    "tin",
    ("id", "batch_state", "status", *CHANGEABLE),
)
_DECLARATIONS = Lookup(Declaration.objects.published(), "taxpayer_id", reader.DECLARATION_COLUMNS)
_AUDITS = Lookup(Audit.objects.published(), "taxpayer_id", reader.AUDIT_COLUMNS)


def _version(row: Row) -> Version:
    figures = (*(row[name] for name in ACCOUNTS), row["indicators"])
    return Version(row["version"], day_number(row["filed_on"]), figures)


def _indicators(given: Row) -> str:
    columns = {name: np.array([given[name]]) for name in filter(fields.is_indicator, given)}
    return str(indicators.as_text(columns, 1)[0])


def _as_arrays(row: Row) -> Details:
    return dict(
        zip(FOLLOWED, np.array([[row.get(name, "")] for name in FOLLOWED], object), strict=True)
    )


def _as_row(details: Details) -> Row:
    return {name: values[0] for name, values in details.items()}


@dataclass
class Firm:
    id: int
    tin: str
    stored: Row | None = None  # an unfinished or withdrawn import's taxpayer is stored, yet unknown
    details: Row = field(default_factory=BLANK.copy)
    lost_zeros: bool = False
    years: dict[int, list[Row]] = field(default_factory=dict)  # the versions, in order of arrival
    audits: list[Row] = field(default_factory=list)

    @property
    def is_known(self) -> bool:
        return self.stored is not None and self.stored["batch_state"] in (
            None,
            Batch.State.PUBLISHED,
        )

    def in_order(self, year: int) -> list[Row]:
        versions = self.years[year]
        if len(versions) == 1:
            return versions
        return [versions[at] for at, _ in in_order(list(map(_version, versions)))]

    def _offered(self, given: Row) -> Details:
        """A key cannot move a taxpayer to another segment or office."""
        fixed = {
            "segment": self.details["segment"],
            "office": self.is_known or self.details["office"],
        }
        return _as_arrays({name: value for name, value in given.items() if not fixed.get(name)})

    def file(self, given: Row) -> tuple[Row, bool]:
        """The version that a filing is or repeats, and whether it is new. Raises Refused."""
        if self.lost_zeros:
            raise Refused({"tin": f"{LOST_ZEROS}; send it with them"})
        year, offered, held = given["fiscal_year"], self._offered(given), _as_arrays(self.details)
        versions, filed_with = self.years.get(year, []), inherited(offered, held)
        declaration = {
            **{name: given.get(name) for name in ("fiscal_year", "version", "filed_on", *ACCOUNTS)},
            **_as_row(filed_with),
            "id": next(_unstored),
            "taxpayer_id": self.id,
            "indicators": _indicators(given),
        }
        if not declaration["segment"]:
            raise Refused({"segment": NO_SEGMENT})
        verdict, twin = judge(list(map(_version, versions)), _version(declaration))
        if verdict == Verdict.CONFLICT:
            raise Refused({"version": TAKEN}, 409)
        if verdict == Verdict.UNCHANGED:
            return versions[twin], False
        self.years[year], said = [*versions, declaration], {**offered, **filed_with}
        newest = said if year == max(self.years) else _as_arrays({})
        self.details |= _as_row(followed(held, newest, said))
        return declaration, True


def look_up(tins: Collection[str]) -> dict[str, Firm]:
    firms = {row["tin"]: Firm(row["id"], row["tin"], row) for row in _TAXPAYERS(tins)}
    known = {firm.id: firm for firm in firms.values() if firm.is_known}
    for firm in known.values():
        firm.details.update(firm.stored or {})
    for row in sorted(_DECLARATIONS(known), key=lambda own: own["id"]):
        known[row["taxpayer_id"]].years.setdefault(row["fiscal_year"], []).append(row)
    for row in sorted(_AUDITS(known), key=lambda own: own["id"]):
        known[row["taxpayer_id"]].audits.append(row)
    firms |= {tin: Firm(next(_unstored), tin) for tin in tins if tin not in firms}
    for tin in lost_zeros([tin for tin, firm in firms.items() if not firm.is_known]):
        firms[tin].lost_zeros = True
    return firms
