"""Stores filings, their receipts and their scores, in one transaction."""

import secrets
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from django.db import connection, transaction
from django.utils import timezone

from apps.core.prepared import Lookup, insert
from apps.intake import storing
from apps.intake.load import Load
from apps.portal.assessing import UNSTORED, Assessed
from apps.portal.terms import Terms
from apps.register.models import Batch, Change, Declaration, Taxpayer
from apps.scoring.models import Score, Screening

_RECEIPTS = Lookup(
    Screening.objects.all(),
    "declaration_id",
    declaration_id=pa.int64(),
    receipt=pa.string(),
    action=pa.string(),
)


class Receipt(NamedTuple):
    number: str
    action: str


def _store_taxpayers(load: Load, edits: list[storing.Edit], new: list[dict]) -> list[int]:
    known, ids = load.known, load.known.id.copy()
    ids[load.touched & (ids < 0)] = insert(Taxpayer, new)
    if hidden := known.id[load.touched & (known.id >= 0) & ~known.visible].tolist():
        # An import under way has these firms' details, which outrank a filing's. It must no
        # longer hide the firms, or take them with it if it fails.
        own = Taxpayer.objects.filter(pk__in=hidden)
        loading = set(own.filter(batch__state=Batch.State.LOADING).values_list("pk", flat=True))
        edits = [edit for edit in edits if edit[0] not in loading]
        own.update(batch=None)
    storing.apply_edits((pk, after) for pk, _, after in edits)
    return list(ids[load.owner].tolist())


def _screening(own: Assessed, receipt: Receipt, follows: int | None, terms: Terms) -> dict:
    return {
        **{name: own.fields[name] for name in ("declaration_id", "taxpayer_id", "fiscal_year")},
        "receipt": receipt.number,
        "follows": follows,
        "key_id": terms.key.pk,
        "action": receipt.action,
        "awaits_review": receipt.action == Screening.Action.REVIEW,
        "received_at": connection.ops.adapt_datetimefield_value(timezone.now()),
    }


def _store_new(
    load: Load, assessed: dict[int, Assessed], receipts: dict[int, Receipt], terms: Terms
) -> None:
    known, records, edits = load.known, load.records.to_pylist(), storing.edits_of(load)
    unknown = np.flatnonzero(load.touched & (known.id < 0))
    new = storing.taxpayer_table(known, unknown, known.updated).to_pylist() if len(unknown) else []
    with transaction.atomic():
        firms = _store_taxpayers(load, edits, new)
        records = [own | {"taxpayer_id": firm} for own, firm in zip(records, firms, strict=True)]
        screenings, scores, years = [], [], set()
        for version, pk in enumerate(insert(Declaration, records), UNSTORED):
            own, firm = assessed[version], firms[version - UNSTORED]
            own.fields.update(declaration_id=pk, taxpayer_id=firm)
            year = (firm, own.fields["fiscal_year"])
            screenings.append(
                _screening(own, receipts[version], None if year in years else own.follows, terms)
            )
            years.add(year)
            if own.is_scored and own.is_current:
                size = own.fields["size"]
                scores.append(
                    own.fields | {"sheet_id": terms.sheet, "size": size if size > 0 else None}
                )
        insert(Screening, screenings)
        insert(Score, scores, replacing=("sheet_id", "taxpayer_id", "fiscal_year"))
        # The firm's next year, and any sheet that is being built, have not seen this filing.
        insert(Change, [{"taxpayer_id": firm} for firm in set(firms)])


def _acknowledge_stored(
    assessed: dict[int, Assessed], receipts: dict[int, Receipt], terms: Terms
) -> None:
    """A repeat keeps its receipt, and the action that it was first given."""
    stored = [version for version in assessed if version < UNSTORED]
    for version, number, action in _RECEIPTS.rows(stored):
        stored.remove(version)
        receipts[version] = Receipt(number, action or receipts[version].action)
        if not action and receipts[version].action:
            late = receipts[version].action
            Screening.objects.filter(declaration=version, action="").update(
                action=late, awaits_review=late == Screening.Action.REVIEW
            )
    if stored:
        with transaction.atomic():
            insert(
                Screening, [_screening(assessed[own], receipts[own], None, terms) for own in stored]
            )
            # They came in a file first. Once acknowledged, they must outlast its withdrawal.
            Declaration.objects.filter(pk__in=stored).update(batch=None)


def record(load: Load, assessed: dict[int, Assessed], terms: Terms) -> dict[int, Receipt]:
    """Raises IntegrityError, having stored no new version, if another request got there first."""
    prefix = "test-" * terms.key.test
    receipts = {
        version: Receipt(prefix + secrets.token_hex(12), own.action(terms.policy))
        for version, own in assessed.items()
    }
    if not terms.key.test:
        _acknowledge_stored(assessed, receipts, terms)
        if len(load.records):
            _store_new(load, assessed, receipts, terms)
    return receipts
