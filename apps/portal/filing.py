"""Answers filings: check, compare, score, store. Single and batch requests both come here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError
from rest_framework import status

from apps.core import events
from apps.intake import fields, limits
from apps.portal.assessing import Filed, assess
from apps.portal.firms import Row, look_up
from apps.portal.parsing import Refused, TooLarge, checked
from apps.portal.recording import record
from apps.portal.sample import sample_answer
from apps.portal.terms import Terms
from apps.scoring.exports import public_values
from apps.scoring.models import Screening

Answer = tuple[int, Row]
ATTEMPTS = 50


class Contended(Exception):
    """Other requests kept filing for the same taxpayer and year."""


def _body(own: Filed, terms: Terms, explained: bool) -> Row:
    body: Row = {
        "receipt": own.receipt,
        "action": own.action or Screening.Action.ACCEPT.value,
    }
    if terms.key.limited:
        return body
    body |= {
        "tin": own.firm.tin,
        "fiscal_year": own.declaration["fiscal_year"],
        "superseded": not own.is_current,
    }
    score = own.score | {"model_set": terms.model_set}
    body |= public_values(score, terms.policy.currency, scored=own.is_scored)
    return body | {"reasons": own.reasons} if explained else body


def _new_indicators(given: Row, so_far: set[str], terms: Terms) -> set[str]:
    """The names that a filing would bring to the register. Raises Refused past the limit."""
    new = {name for name in filter(fields.is_indicator, given) if name not in terms.indicators}
    if new - so_far and len(new | so_far) > terms.room_for_indicators:
        cause = "is a new indicator, and filings may add no more; an analyst can import it first"
        raise Refused(dict.fromkeys(sorted(new - so_far)[:10], cause))
    return new


def _attempt(sound: dict[int, Row], terms: Terms, explained: bool) -> dict[int, Answer]:
    firms = look_up({given["tin"] for given in sound.values()})
    answers, accepted, filed, indicators = {}, [], dict[int, Filed](), set[str]()
    for row, given in sound.items():
        firm = firms[given["tin"]]
        try:
            brought = _new_indicators(given, indicators, terms)
            declaration, is_new = firm.file(given)
        except Refused as refused:
            answers[row] = refused.status, refused.errors
        else:
            indicators |= brought
            version = filed.setdefault(declaration["id"], Filed(firm, given, declaration, is_new))
            accepted.append((row, version, is_new))
    if filed:
        assess(filed, terms, explained=explained and not terms.key.limited)
        record(filed, indicators, terms)
    for row, version, is_new in accepted:
        stored = status.HTTP_201_CREATED if version.is_scored else status.HTTP_202_ACCEPTED
        answers[row] = stored if is_new else status.HTTP_200_OK, _body(version, terms, explained)
    return answers


def _store(sound: dict[int, Row], terms: Terms, explained: bool) -> dict[int, Answer]:
    for _ in range(ATTEMPTS):
        with suppress(IntegrityError):
            return _attempt(sound, terms, explained)
        terms = terms.renewed()
    raise Contended


def _rehearse(
    sound: dict[int, Row], count: int, terms: Terms, explained: bool
) -> dict[int, Answer]:
    events.record(terms.key, "test filing", detail=f"{count} sent, {len(sound)} valid")
    return {
        row: (
            status.HTTP_201_CREATED,
            sample_answer(given, limited=terms.key.limited, explained=explained),
        )
        for row, given in sound.items()
    }


def file_declarations(filings: Sequence[Any], terms: Terms, *, explained: bool) -> list[Answer]:
    """Each filing's status and body, in order. A bad filing does not hold up the others."""
    sound, answers = {}, dict[int, Answer]()
    for row, filing in enumerate(filings):
        try:
            sound[row] = checked(filing, terms.policy.currency)
        except Refused as refused:
            answers[row] = refused.status, refused.errors
    if len(set().union(*sound.values())) > limits.COLUMNS:
        raise TooLarge(f"Together the filings have over {limits.COLUMNS:,} different fields.")
    if terms.key.test:
        answers |= _rehearse(sound, len(filings), terms, explained)
    else:
        answers |= _store(sound, terms, explained)
    return [answers[row] for row in range(len(filings))]
