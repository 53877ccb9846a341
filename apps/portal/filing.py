"""Answers filings: check, compare, score, store. Single and batch requests both come here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError
from rest_framework import status

from apps.intake import limits
from apps.portal.assessing import Filed, assess
from apps.portal.firms import Row, look_up
from apps.portal.parsing import Refused, TooLarge, checked
from apps.portal.recording import record
from apps.portal.terms import Terms
from apps.scoring.exports import public_values
from apps.scoring.models import Screening

Answer = tuple[int, Row]
ATTEMPTS = 50


class Contended(Exception):
    """Other requests kept filing for the same taxpayer and year."""


def _body(own: Filed, terms: Terms, explained: bool) -> Row:
    body: Row = {
        "receipt": "test-" * terms.key.test + own.receipt,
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


def _attempt(sound: dict[int, Row], terms: Terms, explained: bool) -> dict[int, Answer]:
    firms = look_up({given["tin"] for given in sound.values()})
    answers, accepted, filed = {}, [], dict[int, Filed]()
    for row, given in sound.items():
        try:
            declaration, is_new = firms[given["tin"]].file(given)
        except Refused as refused:
            answers[row] = refused.status, refused.errors
        else:
            own = filed.setdefault(
                declaration["id"], Filed(firms[given["tin"]], declaration, is_new)
            )
            accepted.append((row, own, is_new))
    if filed:
        assess(filed, terms, explained=explained and not terms.key.limited)
        if not terms.key.test:
            record(filed, terms)
    for row, own, is_new in accepted:
        stored = status.HTTP_201_CREATED if own.is_scored else status.HTTP_202_ACCEPTED
        answers[row] = stored if is_new else status.HTTP_200_OK, _body(own, terms, explained)
    return answers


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
    for _ in range(ATTEMPTS):
        with suppress(IntegrityError):
            answers |= _attempt(sound, terms, explained)
            return [answers[row] for row in range(len(filings))]
    raise Contended
