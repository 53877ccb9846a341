"""Stores filings, their receipts and their scores, in one transaction."""

import json
from collections.abc import Sequence

from django.db import IntegrityError, connection
from django.utils import timezone

from apps.core import events, prepared
from apps.core.locks import Lock, holding
from apps.core.prepared import Lookup, insert
from apps.intake import fields
from apps.intake.details import as_fields, change_details, office_ids
from apps.portal.assessing import Filed
from apps.portal.firms import UNSTORED, Firm, Row
from apps.portal.terms import Terms
from apps.register.models import Change, Declaration, Edition, FiledIndicator, Taxpayer
from apps.scoring.models import Score, Screening

_RECEIPTS = Lookup(Screening.objects.all(), "declaration_id", ("receipt", "action"))
_EDITION = Lookup(Edition.objects.all(), "id", ("number",))


def _store_taxpayers(firms: Sequence[Firm], terms: Terms) -> None:
    new = [firm for firm in firms if firm.id >= UNSTORED]
    changed = [firm for firm in firms if firm.id < UNSTORED and firm.details != firm.known]
    offices = office_ids(firm.details.office for firm in new)
    rows = [as_fields(firm.details, offices) | {"tin": firm.tin} for firm in new]
    for firm, pk in zip(new, insert(Taxpayer, rows), strict=True):
        firm.id = pk
    if not changed:
        return
    change_details({firm.id: (firm.known, firm.details) for firm in changed})
    # An unfinished or withdrawn import must no longer hide these.
    prepared.update(Taxpayer, {firm.id: {"batch_id": None} for firm in changed if not firm.known})
    for firm in changed:
        if firm.known:
            pairs = zip(firm.details._fields, firm.known, firm.details, strict=True)
            said = (f"{name}: {was!r} to {now!r}" for name, was, now in pairs if was != now)
            events.record(terms.key, "change taxpayer", firm.tin, "; ".join(said))


def _screening(filed: Filed, declaration: int, follows: int | None, terms: Terms) -> Row:
    given = {name: value for name, value in filed.given.items() if not fields.is_figure(name)}
    return {
        "declaration_id": declaration,
        "taxpayer_id": filed.firm.id,
        "fiscal_year": filed.declaration["fiscal_year"],
        "receipt": filed.receipt,
        "follows": follows,
        "key_id": terms.key.pk,
        "action": filed.action,
        "cause": filed.cause,
        "awaits_review": filed.action == Screening.Action.REVIEW,
        "received_at": connection.ops.adapt_datetimefield_value(timezone.now()),
        "edition": terms.edition,
        "given": json.dumps(given, default=str),
    }


def _follows(filed: Filed) -> int | None:
    """The version that arrived just before it: 0 if none did, and None if one of this request."""
    ids = [0, *(row["id"] for row in filed.firm.years[filed.declaration["fiscal_year"]])]
    before = ids[ids.index(filed.declaration["id"]) - 1]
    return before if before < UNSTORED else None


def _store_new(new: Sequence[Filed], terms: Terms) -> None:
    firms = list({filed.firm.tin: filed.firm for filed in new}.values())
    _store_taxpayers(firms, terms)
    records = [filed.declaration | {"taxpayer_id": filed.firm.id} for filed in new]
    for record in records:
        del record["id"]
    ids = dict(
        zip((filed.declaration["id"] for filed in new), insert(Declaration, records), strict=True)
    )
    screenings, scores = [], []
    for filed in new:
        screenings.append(_screening(filed, ids[filed.declaration["id"]], _follows(filed), terms))
        if filed.is_scored and filed.is_current:
            ranked = filed.score["declaration_id"]
            keys = {
                "sheet_id": terms.sheet,
                "taxpayer_id": filed.firm.id,
                "declaration_id": ids.get(ranked, ranked),
            }
            scores.append(filed.score | keys | ({} if filed.score["size"] > 0 else {"size": None}))
    for row in screenings:
        if row["awaits_review"] and row["follows"]:  # it takes the place of an earlier version's
            year = {name: row[name] for name in ("taxpayer_id", "fiscal_year", "awaits_review")}
            Screening.objects.filter(**year).update(awaits_review=False)
    insert(Screening, screenings)
    insert(Score, scores, replacing=("sheet_id", "taxpayer_id", "fiscal_year"))
    # The firm's next year, and any sheet that is being built, have not seen this filing.
    insert(Change, [{"taxpayer_id": firm.id} for firm in firms])


def _without_receipts(repeated: dict[int, Filed]) -> list[Filed]:
    """A repeat keeps its receipt, and its first action. One that came in a file has neither yet."""
    for stored in _RECEIPTS(repeated):
        filed = repeated.pop(stored["declaration_id"])
        if filed.action and not stored["action"]:
            Screening.objects.filter(declaration=stored["declaration_id"], action="").update(
                action=filed.action,
                cause=filed.cause,
                awaits_review=filed.action == Screening.Action.REVIEW,
            )
        filed.receipt, filed.action = stored["receipt"], stored["action"] or filed.action
    return list(repeated.values())


def record(filings: dict[int, Filed], new_indicators: set[str], terms: Terms) -> None:
    """Raises IntegrityError, having stored nothing, if the register has changed since the check."""
    # Requests that lock taxpayers' rows in one order cannot deadlock.
    in_order = dict(sorted(filings.items(), key=lambda pair: pair[1].firm.tin))
    new = [filed for filed in in_order.values() if filed.is_new]
    from_files = _without_receipts({pk: each for pk, each in in_order.items() if not each.is_new})
    if not (new or from_files):
        return
    with holding(Lock.REGISTER, shared=not new_indicators):
        if _EDITION([1])[0]["number"] != terms.edition:
            raise IntegrityError
        if new_indicators:
            FiledIndicator.objects.bulk_create(FiledIndicator(name=name) for name in new_indicators)
            Edition.advance()
        receipts = [_screening(filed, filed.declaration["id"], None, terms) for filed in from_files]
        insert(Screening, receipts)
        _store_new(new, terms)
