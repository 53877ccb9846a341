"""Stores filings, their receipts and their scores, in one transaction."""

from collections.abc import Sequence

from django.db import connection, transaction
from django.utils import timezone

from apps.core.prepared import Lookup, insert
from apps.intake.edits import office_ids
from apps.intake.known import BLANK
from apps.portal.assessing import Filed
from apps.portal.firms import CHANGEABLE, UNSTORED, Firm, Row
from apps.portal.terms import Terms
from apps.register.models import Batch, Change, Declaration, Taxpayer
from apps.scoring.models import Score, Screening

_RECEIPTS = Lookup(Screening.objects.all(), "declaration_id", ("receipt", "action"))


def _store_taxpayers(firms: Sequence[Firm]) -> None:
    offices = office_ids(firm.details["office"] for firm in firms)

    def whole(firm: Firm) -> Row:
        details = {name: firm.details[name] for name in BLANK if name != "office"}
        return details | {"tin": firm.tin, "office_id": offices[firm.details["office"]]}

    new = [firm for firm in firms if firm.stored is None]
    for firm, pk in zip(new, insert(Taxpayer, list(map(whole, new))), strict=True):
        firm.id = pk
    for firm in firms:
        if not (stored := firm.stored):
            continue
        if firm.is_known:
            changes = {
                name: firm.details[name]
                for name in CHANGEABLE
                if firm.details[name] != stored[name]
            }
        else:
            # Its import must no longer hide it. If that is still running, its details stand.
            changes = {"batch": None} | (
                {} if stored["batch_state"] == Batch.State.LOADING else whole(firm)
            )
        if changes:
            Taxpayer.objects.filter(pk=firm.id).update(**changes)


def _screening(own: Filed, declaration: int, follows: int | None, terms: Terms) -> Row:
    return {
        "declaration_id": declaration,
        "taxpayer_id": own.firm.id,
        "fiscal_year": own.declaration["fiscal_year"],
        "receipt": own.receipt,
        "follows": follows,
        "key_id": terms.key.pk,
        "action": own.action,
        "awaits_review": own.action == Screening.Action.REVIEW,
        "received_at": connection.ops.adapt_datetimefield_value(timezone.now()),
    }


def _follows(own: Filed) -> int | None:
    """The version that arrived just before it: 0 if none did, and None if one of this request."""
    ids = [0, *(row["id"] for row in own.firm.years[own.declaration["fiscal_year"]])]
    before = ids[ids.index(own.declaration["id"]) - 1]
    return before if before < UNSTORED else None


@transaction.atomic
def _store_new(filed: Sequence[Filed], terms: Terms) -> None:
    firms = list({own.firm.tin: own.firm for own in filed}.values())
    _store_taxpayers(firms)
    records = [own.declaration | {"taxpayer_id": own.firm.id} for own in filed]
    for record in records:
        del record["id"]
    screenings, scores = [], []
    for own, pk in zip(filed, insert(Declaration, records), strict=True):
        screenings.append(_screening(own, pk, _follows(own), terms))
        if own.is_scored and own.is_current:
            keys = {"sheet_id": terms.sheet, "taxpayer_id": own.firm.id, "declaration_id": pk}
            scores.append(own.score | keys | ({} if own.score["size"] > 0 else {"size": None}))
    for row in screenings:
        if row["awaits_review"] and row["follows"]:  # it takes the place of an earlier version's
            year = {name: row[name] for name in ("taxpayer_id", "fiscal_year", "awaits_review")}
            Screening.objects.filter(**year).update(awaits_review=False)
    insert(Screening, screenings)
    insert(Score, scores, replacing=("sheet_id", "taxpayer_id", "fiscal_year"))
    # The firm's next year, and any sheet that is being built, have not seen this filing.
    insert(Change, [{"taxpayer_id": firm.id} for firm in firms])


def _acknowledge_again(repeated: dict[int, Filed], terms: Terms) -> None:
    """A repeat keeps its receipt, and the action that it was first given."""
    for stored in _RECEIPTS(repeated):
        own = repeated.pop(stored["declaration_id"])
        if own.action and not stored["action"]:
            Screening.objects.filter(declaration=stored["declaration_id"], action="").update(
                action=own.action, awaits_review=own.action == Screening.Action.REVIEW
            )
        own.receipt, own.action = stored["receipt"], stored["action"] or own.action
    if repeated:
        with transaction.atomic():
            insert(Screening, [_screening(own, pk, None, terms) for pk, own in repeated.items()])
            # They came in a file first. Once acknowledged, they must outlast its withdrawal.
            Declaration.objects.filter(pk__in=repeated).update(batch=None)


def record(filed: dict[int, Filed], terms: Terms) -> None:
    """Raises IntegrityError, having stored no new version, if another request got there first."""
    _acknowledge_again({pk: own for pk, own in filed.items() if not own.is_new}, terms)
    if new := [own for own in filed.values() if own.is_new]:
        _store_new(new, terms)
