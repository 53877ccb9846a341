"""Replays taxpayers' declarations and details, and works out what must change in the register."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import pyarrow as pa

from apps.core import fetching, prepared
from apps.core.columns import arrays_of, day_number
from apps.intake.details import change_details
from apps.intake.known import DETAILS, each_details
from apps.intake.verdicts import figures_of
from apps.intake.withdrawal.statements import Journals, Said, Statement, statements_of
from apps.register import reader
from apps.register.details import NEW_TAXPAYER, Details, corrected, declared, offered_by_portal
from apps.register.models import Batch, Declaration, Taxpayer
from apps.register.versions import Verdict, Version, judge
from apps.scoring.models import Screening


class Placement(NamedTuple):
    """The fields of a Declaration that depend on what came before it."""

    batch_id: int | None
    version: int | None
    filed_on: date | None
    segment: str
    activity_code: str
    sector: str


class Stored(NamedTuple):
    figures: Hashable
    placement: Placement


@dataclass
class _Replayed:
    """A version that would be there."""

    said: Said
    batch: int | None
    screening: int | None
    filed_with: Details = NEW_TAXPAYER

    @property
    def placement(self) -> Placement:
        said, details = self.said, self.filed_with
        return Placement(
            self.batch,
            said.version,
            said.filed_on,
            details.segment,
            details.activity_code,
            details.sector,
        )


class _Replay:
    """One taxpayer, as its statements leave it."""

    def __init__(self, details: Details, stored: Mapping[int, Stored], *, is_known: bool) -> None:
        self.details, self.stored, self.is_known = details, stored, is_known
        self.years: dict[int, list[_Replayed]] = defaultdict(list)

    def _version(self, said: Said) -> Version:
        return Version(said.version, day_number(said.filed_on), self.stored[said.figures or 0][0])

    def _is_new(self, said: Said, statement: Statement) -> bool:
        """Nothing is refused a second time, and each receipt keeps a version to itself."""
        versions = self.years[said.fiscal_year]
        verdict, twin = judge([self._version(each.said) for each in versions], self._version(said))
        if verdict != Verdict.UNCHANGED or (statement.screening and versions[twin].screening):
            return True
        versions[twin].screening = versions[twin].screening or statement.screening
        return False

    def _fallback(self, rows: Sequence[Said]) -> Details:
        """A row that relied on the withdrawn import for its segment keeps the one that it got."""
        latest = [said.given for said in reversed(rows)]
        stored_with = self.stored[rows[-1].figures or 0].placement.segment
        return Details(
            segment=next((given.segment for given in latest if given.segment), stored_with),
            activity_code=next((each.activity_code for each in latest if each.activity_code), ""),
        )

    def take(self, statement: Statement) -> None:
        newest_year, new = max(self.years, default=0), []
        if rows := [said for said in statement.rows if said.figures]:
            if statement.screening:
                offered = offered_by_portal(rows[0].given, self.details, is_known=self.is_known)
                rows = [rows[0]._replace(given=offered)]
            for said in rows:
                if self._is_new(said, statement):
                    new.append(_Replayed(said, statement.batch, statement.screening))
                    self.years[said.fiscal_year].append(new[-1])
            given = [(each.said.fiscal_year, each.said.given) for each in new]
            filed, self.details = declared(self.details, newest_year, given, self._fallback(rows))
            for version, filed_with in zip(new, filed, strict=True):
                version.filed_with = filed_with
        for said in statement.rows:
            if not said.figures:
                self.details = corrected(self.details, said.given)
        self.is_known = True


@dataclass
class Undoing:
    """What must change for one taxpayer."""

    details: tuple[Details, Details] | None = None  # before and after
    updates: dict[int, dict[str, object]] = field(default_factory=dict)  # by version
    # Versions arrive in the order of their ids, so one that must move later is stored again.
    copies: list[_Replayed] = field(default_factory=list)
    receipts: dict[int, int] = field(default_factory=dict)  # the version of each filing


def _undoing(replay: _Replay, visible: set[int], withdrawn: Batch) -> Undoing:
    undoing, kept = Undoing(), set()
    for versions in replay.years.values():
        last: float = 0
        for version in versions:
            pk = version.said.figures or 0
            if pk <= last:
                undoing.copies.append(version)
                last = float("inf")
                continue
            last, held = pk, replay.stored[pk].placement
            kept.add(pk)
            if version.placement != held:
                differing = version.placement._asdict().items() - held._asdict().items()
                undoing.updates[pk] = dict(sorted(differing))
            if version.screening:
                undoing.receipts[version.screening] = pk
    # A version that is left over was there only because of the withdrawn import.
    undoing.updates |= {pk: {"batch_id": withdrawn.pk} for pk in visible - kept}
    return undoing


def _stored_versions(
    taxpayers: Sequence[int], withdrawn: Batch
) -> tuple[dict[int, Stored], dict[int, set[int]]]:
    """Every version by its id, hidden ones too, and each taxpayer's that would stay in sight."""
    table = fetching.read(
        Declaration.objects.filter(taxpayer__in=taxpayers), **reader.DECLARATION_COLUMNS
    )
    loaded = Batch.objects.filter(state=Batch.State.PUBLISHED).exclude(pk=withdrawn.pk)
    in_sight = {None, *loaded.values_list("pk", flat=True)}
    placements = map(Placement, *(table[name].to_pylist() for name in Placement._fields))
    ids = table["id"].to_pylist()
    stored = dict(zip(ids, map(Stored, figures_of(table), placements), strict=True)) if ids else {}
    visible = defaultdict(set)
    for pk, taxpayer in zip(ids, table["taxpayer_id"].to_pylist(), strict=True):
        if stored[pk].placement.batch_id in in_sight:
            visible[taxpayer].add(pk)
    return stored, visible


def _taxpayers(ids: Sequence[int]) -> Iterator[tuple[int, Details, Details | None]]:
    """Each one's id, its details now, and those that it had before imports kept journals."""
    table: pa.Table = reader.taxpayer_table(
        Taxpayer.objects.filter(pk__in=ids), "first_details", *DETAILS
    )
    columns = arrays_of(table)
    first = (Details(**json.loads(text)) if text else None for text in columns["first_details"])
    return zip(columns["id"].tolist(), each_details(columns, len(table)), first, strict=True)


def plan(withdrawn: Batch, taxpayers: Sequence[int], journals: Journals) -> dict[int, Undoing]:
    """For those of the taxpayers of which anything else was said. It only reads."""
    undoings = {}
    for block in prepared.in_blocks(taxpayers):
        statements = statements_of(block, journals)
        stored, visible = _stored_versions(list(statements), withdrawn)
        for pk, details, first in _taxpayers(list(statements)):
            replay = _Replay(first or NEW_TAXPAYER, stored, is_known=first is not None)
            for statement in statements[pk]:
                replay.take(statement)
            undoings[pk] = _undoing(replay, visible[pk], withdrawn)
            if replay.details != details:
                undoings[pk].details = (details, replay.details)
    return undoings


def apply(undoings: Mapping[int, Undoing]) -> None:
    change_details({pk: each.details for pk, each in undoings.items() if each.details})
    updates = {pk: fields for each in undoings.values() for pk, fields in each.updates.items()}
    prepared.update(Declaration, updates)
    for taxpayer, undoing in undoings.items():
        for version in undoing.copies:
            copy = Declaration.objects.get(pk=version.said.figures or 0)
            vars(copy).update(version.placement._asdict(), id=None)
            copy.save(force_insert=True)
            if version.screening:
                undoing.receipts[version.screening] = copy.pk
        if undoing.receipts and (undoing.updates or undoing.copies):
            _move_receipts(taxpayer, undoing.receipts)


def _move_receipts(taxpayer: int, receipts: Mapping[int, int]) -> None:
    filings = Screening.objects.filter(taxpayer=taxpayer)
    filings.update(follows=None)  # the versions that they followed may have moved
    for pk, version in filings.values_list("pk", "declaration"):
        if receipts[pk] != version:
            filings.filter(pk=pk).update(declaration=receipts[pk])
