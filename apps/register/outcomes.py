"""Which audit an outcome belongs to, and what it revises there. Nothing here reads the database.

An officer revises an audit whole. A file revises the years that its rows name, since an extract
often holds only the years that closed lately.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import Enum, auto
from typing import NamedTuple

from apps.register.versions import Verdict


class OutcomeRow(NamedTuple):
    """What a file's row or an officer says of one year, or of several with one total."""

    first_year: int
    last_year: int
    opened_on: date | None = None
    closed_on: date | None = None
    recovery: int | None = None
    tax_before: int | None = None
    tax_after: int | None = None
    income_before: int | None = None
    income_after: int | None = None
    hours: float | None = None
    case_no: str = ""
    source: str = ""

    @property
    def years(self) -> range:
        return range(self.first_year, self.last_year + 1)

    def shares_a_year(self, other: "OutcomeRow") -> bool:
        return self.first_year <= other.last_year and other.first_year <= self.last_year


class Entry(NamedTuple):
    """One import, or one form that an officer sent. Each makes at most one revision of an audit."""

    recorded_at: datetime
    batch_id: int | None = None
    recorded_by_id: int | None = None


class Line(NamedTuple):
    """A row in an audit's history."""

    row: OutcomeRow
    entry: Entry
    replaced_at: datetime | None = None
    replaced_on: date | None = None

    @property
    def is_typed_opening(self) -> bool:
        """An officer opens a case for all its years, and the audit may cover only some."""
        return self.entry.batch_id is None and self.row.closed_on is None

    def replaced_by(self, row: OutcomeRow, entry: Entry) -> "Line":
        return self._replace(
            replaced_at=entry.recorded_at, replaced_on=row.closed_on or row.opened_on
        )


@dataclass
class AuditHistory:
    """All that was ever recorded of one audit, oldest first."""

    lines: list[Line] = field(default_factory=list)
    id: int | None = None
    known_source: str = ""  # as stored, where it may have come from the audit's case

    @property
    def in_force(self) -> list[OutcomeRow]:
        return sorted(
            (line.row for line in self.lines if line.replaced_at is None),
            key=lambda row: row.first_year,
        )

    @property
    def case_no(self) -> str:
        return next((line.row.case_no for line in self.lines if line.row.case_no), "")

    def summary(self) -> dict[str, object]:
        """The fields of its Audit."""
        rows = self.in_force
        closings = [row.closed_on for row in rows if row.closed_on]
        hours = [row.hours for row in rows if row.hours is not None]
        is_closed = len(closings) == len(rows)
        return {
            "case_no": self.case_no,
            "source": next((line.row.source for line in self.lines[::-1] if line.row.source), ""),
            "years": sorted({year for row in rows for year in row.years}),
            "opened_on": min((row.opened_on for row in rows if row.opened_on), default=None),
            "closed_on": max(closings) if is_closed else None,
            "recovery": sum(row.recovery or 0 for row in rows) if is_closed else None,
            "hours": round(sum(hours), 6) if hours else None,
        }

    def revisions(self) -> Iterator[tuple[Entry, list[OutcomeRow]]]:
        """Each entry that changed it, with the whole audit as that entry left it."""
        for entry in dict.fromkeys(line.entry for line in self.lines):
            moment = entry.recorded_at
            lines = [
                line
                for line in self.lines
                if line.entry.recorded_at <= moment
                and (line.replaced_at is None or line.replaced_at > moment)
            ]
            if any(line.entry == entry for line in lines):
                yield entry, sorted((line.row for line in lines), key=lambda row: row.first_year)

    def revise_whole(self, rows: Sequence[OutcomeRow], entry: Entry) -> None:
        self.lines = [
            *(
                line if line.replaced_at else line.replaced_by(rows[0], entry)
                for line in self.lines
            ),
            *(Line(row, entry) for row in rows),
        ]


class Clash(Enum):
    """Why a file's row cannot be taken as it stands."""

    PART_OF_A_TOTAL = auto()
    SAME_CLOSING_DAY = auto()
    SEVERAL_AUDITS = auto()


def _were_open_together(one: OutcomeRow, other: OutcomeRow) -> bool:
    opened = max(row.opened_on or date.min for row in (one, other))
    return opened <= min(row.closed_on or date.max for row in (one, other))


def _has_the_same_result(row: OutcomeRow, held: OutcomeRow) -> bool:
    """Whether they agree on the years, the closing day and the money, whatever their details."""
    is_another_case = row.case_no and held.case_no and row.case_no != held.case_no
    results = {(each.years, each.closed_on, each.recovery) for each in (row, held)}
    return row.closed_on is not None and len(results) == 1 and not is_another_case


def _adds_nothing(row: OutcomeRow, held: OutcomeRow) -> bool:
    return all(given in (None, "", stored) for given, stored in zip(row, held, strict=True))


def _is_same_audit(row: OutcomeRow, line: Line) -> bool:
    """For a row and a line that do not both have a case number."""
    held = line.row
    both_opened = row.opened_on and held.opened_on
    if row.shares_a_year(held):
        opened_apart = both_opened and row.opened_on != held.opened_on
        if row.years == held.years or line.is_typed_opening or not opened_apart:
            return True
        # An officer's dates and a file's often differ by a few days.
        return line.entry.batch_id is None and _were_open_together(row, held)
    if row.case_no or held.case_no:
        return False
    if both_opened:
        return row.opened_on == held.opened_on
    return row.closed_on is not None and row.closed_on == held.closed_on


def _belongs_to(row: OutcomeRow, audit: AuditHistory) -> bool:
    if row.case_no and audit.case_no:
        return row.case_no == audit.case_no
    return any(_is_same_audit(row, line) for line in audit.lines if line.replaced_at is None)


def _gives_way(row: OutcomeRow, other: OutcomeRow, *, other_came_later: bool) -> bool:
    """An outcome gives way to one closed later, and an open row to the outcome that closes it."""
    if other.closed_on is None:
        return row.closed_on is None and other_came_later
    if row.closed_on is None:
        return row.opened_on is None or other.closed_on >= row.opened_on
    return other_came_later if other.closed_on == row.closed_on else other.closed_on > row.closed_on


class FileEntry:
    """Takes one file's rows for one taxpayer into its audits, which it copies first."""

    def __init__(self, audits: Iterable[AuditHistory], entry: Entry) -> None:
        self.audits = [replace(audit, lines=list(audit.lines)) for audit in audits]
        self.entry = entry
        self._clashes: dict[OutcomeRow, Clash] = {}

    def repeated(self, row: OutcomeRow) -> tuple[AuditHistory, Line] | None:
        """Where this row is on record, if it is. An old extract undoes no correction."""
        for audit in self.audits:
            for line in reversed(audit.lines):
                sources = ("", line.row.source, audit.known_source)
                if line.row._replace(source=row.source) == row and row.source in sources:
                    return audit, line
        for audit in self.audits:
            alike = [line for line in audit.lines if _has_the_same_result(row, line.row)]
            in_force = [line for line in alike if line.replaced_at is None]
            if alike and not in_force and alike[-1].entry != self.entry:
                return audit, alike[-1]
            for line in in_force:
                if line.entry.batch_id is None and _adds_nothing(row, line.row):
                    return audit, line
        return None

    def take(self, row: OutcomeRow) -> tuple[Verdict, AuditHistory]:
        if found := self.repeated(row):
            return Verdict.UNCHANGED, found[0]
        audit, verdict, new = self._audit_of(row), Verdict.NEW, Line(row, self.entry)
        for position, line in enumerate(audit.lines):
            closes_it = line.is_typed_opening and row.closed_on
            if line.replaced_at or not (closes_it or row.shares_a_year(line.row)):
                continue
            if line.entry == self.entry and row.closed_on and row.closed_on == line.row.closed_on:
                self._clashes |= dict.fromkeys((row, line.row), Clash.SAME_CLOSING_DAY)
            if _gives_way(line.row, row, other_came_later=True):
                audit.lines[position] = line.replaced_by(row, self.entry)
                verdict = verdict if line.entry == self.entry else Verdict.AMENDED
            elif _gives_way(row, line.row, other_came_later=False):
                new = new.replaced_by(line.row, self.entry)
        audit.lines.append(new)
        return verdict, audit

    def _audit_of(self, row: OutcomeRow) -> AuditHistory:
        """A row that belongs to several audits shows that they are one, so they are joined."""
        found = [audit for audit in self.audits if _belongs_to(row, audit)]
        if len({audit.case_no for audit in found} - {""}) > 1:
            self._clashes[row] = Clash.SEVERAL_AUDITS
            return found[-1]
        if not found:
            self.audits.append(AuditHistory())
            return self.audits[-1]
        for other in found[1:]:
            found[0].lines = sorted(found[0].lines + other.lines, key=lambda line: line.entry[0])
            self.audits.remove(other)
        return found[0]

    def clashes(self) -> dict[OutcomeRow, Clash]:
        """Once all rows are taken: those that are in doubt, with the reason."""
        found = dict(self._clashes)
        for audit in self.audits:
            closed = [line for line in audit.lines if line.row.closed_on]
            covered = {year for line in closed if not line.replaced_at for year in line.row.years}
            for total in closed:
                is_lost = not covered.issuperset(total.row.years)
                if total.replaced_at == self.entry.recorded_at and is_lost:
                    found |= {
                        line.row: Clash.PART_OF_A_TOTAL
                        for line in closed
                        if line.entry == self.entry and line.row.shares_a_year(total.row)
                    }
        return found
