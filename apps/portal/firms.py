"""The taxpayers of a request, and what each filing does to one of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pyarrow as pa

from apps.core.columns import day_number
from apps.core.prepared import Lookup
from apps.intake.declarations import NO_SEGMENT, TAKEN
from apps.intake.known import BLANK, LOST_ZEROS, stored_taxpayers
from apps.portal.parsing import Refused
from apps.register import reader
from apps.register.models import Audit, Batch, Declaration, Taxpayer
from apps.register.search import with_zeros
from apps.register.versions import Verdict, Version, in_order, judge
from veritas_ml.accounts import ACCOUNTS

Row = dict[str, Any]
# Stand-in ids for what is not stored yet. They sort last, as the real ones will.
UNSTORED = 2**40
_unstored = count(UNSTORED)
FOLLOWED = ("name", "activity_code", "sector")  # what a key can change on a known taxpayer
_TAXPAYERS = Lookup(
    stored_taxpayers(), "tin", ("id", "batch_state", "segment", "status", "office_id", *FOLLOWED)
)
_TAX_NUMBERS = Lookup(Taxpayer.objects.published(), "tin")
_DECLARATIONS = Lookup(Declaration.objects.published(), "taxpayer_id", reader.DECLARATION_COLUMNS)
_AUDITS = Lookup(Audit.objects.published(), "taxpayer_id", reader.AUDIT_COLUMNS)


def _version(row: Row) -> Version:
    figures = (*(row[name] for name in ACCOUNTS), row["indicators"])
    return Version(row["version"], day_number(row["filed_on"]), figures)


def _indicators(given: Row) -> str:
    """The text that an import would store, with Arrow's spelling of each number."""
    if not (names := sorted(name for name in given if name.startswith("x_"))):
        return "{}"
    spelled = pa.array([given[name] for name in names], pa.float64()).cast(pa.string()).to_pylist()
    return (
        "{" + ",".join(f'"{name}":{text}' for name, text in zip(names, spelled, strict=True)) + "}"
    )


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

    def _declaration(self, given: Row) -> Row:
        details = self.details
        activity = given.get("activity_code", details["activity_code"])
        return {
            name: given.get(name) for name in ("fiscal_year", "version", "filed_on", *ACCOUNTS)
        } | {
            "id": next(_unstored),
            "taxpayer_id": self.id,
            "segment": details["segment"] or given.get("segment"),
            "activity_code": activity,
            "sector": given.get(
                "sector", details["sector"] * (activity == details["activity_code"])
            ),
            "indicators": _indicators(given),
        }

    def _follow(self, declaration: Row, given: Row) -> None:
        """A taxpayer follows its newest year. An older year only fills in what is blank."""
        newest = declaration["fiscal_year"] == max(self.years)
        offered = declaration | {"name": given.get("name", self.details["name"])}
        for name in FOLLOWED:
            if newest or not self.details[name]:
                self.details[name] = offered[name]
        self.details["segment"] = declaration["segment"]
        if not self.is_known:
            self.details["office"] = self.details["office"] or given.get("office", "")

    def file(self, given: Row) -> tuple[Row, bool]:
        """The version that a filing is or repeats, and whether it is new. Raises Refused."""
        if self.lost_zeros:
            raise Refused({"tin": f"{LOST_ZEROS}; send it with them"})
        declaration, versions = self._declaration(given), self.years.get(given["fiscal_year"], [])
        if not declaration["segment"]:
            raise Refused({"segment": NO_SEGMENT})
        verdict, twin = judge(list(map(_version, versions)), _version(declaration))
        if verdict == Verdict.CONFLICT:
            raise Refused({"version": TAKEN}, 409)
        if verdict == Verdict.UNCHANGED:
            return versions[twin], False
        self.years[given["fiscal_year"]] = [*versions, declaration]
        self._follow(declaration, given)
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
    unknown = [firm for firm in firms.values() if not firm.is_known]
    padded = {
        row["tin"]
        for row in _TAX_NUMBERS([own for firm in unknown for own in with_zeros(firm.tin)])
    }
    for firm in unknown:
        firm.lost_zeros = not padded.isdisjoint(with_zeros(firm.tin))
    return firms
