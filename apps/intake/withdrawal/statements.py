"""What the other imports and the filings said of some taxpayers, in the order of their arrival."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import texts
from apps.intake.known import DETAILS, each_details
from apps.register import journal
from apps.register.details import Details
from apps.register.models import Batch
from apps.scoring.models import Screening

Journals = Sequence[tuple[Batch, pa.Table]]


class Said(NamedTuple):
    """One row. Without figures, it gives only the taxpayer's details."""

    given: Details
    figures: int | None = None  # the id of a stored version that has them
    fiscal_year: int = 0
    version: int | None = None
    filed_on: date | None = None


@dataclass
class Statement:
    """One import's rows for one taxpayer, or one filing."""

    turn: tuple[int, ...]
    batch: int | None = None
    screening: int | None = None
    rows: list[Said] = field(default_factory=list)


def other_journals(withdrawn: Batch, taxpayers: Collection[int], *kinds: str) -> Journals:
    """Of each other loaded import of these kinds that names any of the taxpayers, their rows."""
    others = Batch.objects.filter(state=Batch.State.PUBLISHED, kind__in=kinds).defer("summary")
    read = (
        (batch, journal.read(batch, taxpayers))
        for batch in others.exclude(pk=withdrawn.pk).order_by("pk")
    )
    return [(batch, rows) for batch, rows in read if len(rows)]


def _of_import(rows: pa.Table) -> Iterator[tuple[int, Said]]:
    given = {name: texts(rows[name]) for name in DETAILS if name in rows.column_names}
    others = [rows[name].to_pylist() for name in Said._fields if name in rows.column_names]
    said = map(Said, each_details(given, len(rows)), *others)
    return zip(rows["taxpayer_id"].to_pylist(), said, strict=True)


def _of_filings(taxpayers: Sequence[int]) -> Iterator[tuple[int, Statement]]:
    for filing in Screening.objects.filter(taxpayer__in=taxpayers).values_list(
        "pk", "taxpayer", "declaration", "fiscal_year", "edition", "given", named=True
    ):
        given = json.loads(filing.given)
        said = Said(
            Details(*(given.get(name, "") for name in DETAILS)),
            filing.declaration,
            filing.fiscal_year,
            given.get("version"),
            date.fromisoformat(given["filed_on"]) if "filed_on" in given else None,
        )
        # The upgrade gave older filings a `turn`, since their ids are not in their versions' order.
        turn = (
            (filing.edition, 1, given["turn"])
            if "turn" in given
            else (filing.edition, 2, filing.pk)
        )
        yield filing.taxpayer, Statement(turn, screening=filing.pk, rows=[said])


def statements_of(taxpayers: Sequence[int], journals: Journals) -> dict[int, list[Statement]]:
    found: dict[int, list[Statement]] = defaultdict(list)
    wanted = pa.array(taxpayers, pa.int64())
    for batch, rows in journals:
        for taxpayer, said in _of_import(rows.filter(pc.is_in(rows["taxpayer_id"], wanted))):
            if not found[taxpayer] or found[taxpayer][-1].batch != batch.pk:
                found[taxpayer].append(Statement((batch.edition,), batch=batch.pk))
            found[taxpayer][-1].rows.append(said)
    for taxpayer, filing in _of_filings(taxpayers):
        found[taxpayer].append(filing)
    return {pk: sorted(listed, key=lambda each: each.turn) for pk, listed in found.items()}
