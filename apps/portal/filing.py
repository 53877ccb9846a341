"""Answers filings: check, compare, score, store. Single and batch requests both come here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError
from rest_framework import status

from apps.portal.assessing import UNSTORED, Assessed, assess, versions_filed
from apps.portal.comparing import Comparison, compare
from apps.portal.recording import Receipt, record
from apps.portal.terms import Terms
from apps.register.versions import Verdict
from apps.scoring.exports import public_values
from apps.scoring.models import Screening

Answer = tuple[int, dict[str, Any]]
WHOLE_FILING = "non_field_errors"
ATTEMPTS = 50


class Contended(Exception):
    """Other requests kept filing for the same taxpayer and year."""


def _refusals(compared: Comparison) -> dict[int, Answer]:
    conflicts = set(compared.origin[compared.verdicts.verdict == Verdict.CONFLICT].tolist())
    answers: dict[int, Answer] = {}
    for row, field, cause in compared.faults:
        code = status.HTTP_409_CONFLICT if row in conflicts else status.HTTP_400_BAD_REQUEST
        errors = answers.setdefault(row, (code, {}))[1]
        errors[field or WHOLE_FILING] = [f"{'It' if field else 'The declaration'} {cause}."]
    return answers


def _body(tin: str, own: Assessed, receipt: Receipt, terms: Terms) -> dict[str, Any]:
    body = {"receipt": receipt.number, "action": receipt.action or Screening.Action.ACCEPT.value}
    if terms.key.limited:
        return body
    fields = own.fields | {"model_set": terms.model_set}
    values = public_values(fields, terms.policy.currency, scored=own.is_scored)
    reasons = {} if own.reasons is None else {"reasons": own.reasons if own.is_scored else []}
    return body | {"tin": tin, "fiscal_year": fields["fiscal_year"]} | values | reasons


def _attempt(filings: Sequence[Any], terms: Terms, explained: bool) -> dict[int, Answer]:
    compared = compare(filings, terms.policy)
    answers, versions = _refusals(compared), versions_filed(compared)
    if not versions:
        return answers
    assessed = assess(compared, set(versions.values()), terms, explained=explained)
    receipts, known, seen = record(compared.load, assessed, terms), compared.load.known, set()
    tins = dict(
        zip(compared.origin.tolist(), known.tins.take(known.of_row).to_pylist(), strict=True)
    )
    for row, version in versions.items():
        own = assessed[version]
        stored = status.HTTP_201_CREATED if own.is_scored else status.HTTP_202_ACCEPTED
        code = status.HTTP_200_OK if version < UNSTORED or version in seen else stored
        answers[row] = code, _body(tins[row], own, receipts[version], terms)
        seen.add(version)
    return answers


def file_declarations(filings: Sequence[Any], terms: Terms, *, explained: bool) -> list[Answer]:
    """Each filing's status and body, in order. A bad filing does not hold up the others."""
    for _ in range(ATTEMPTS):
        with suppress(IntegrityError):
            answers = _attempt(filings, terms, explained and not terms.key.limited)
            return [answers[row] for row in range(len(filings))]
    raise Contended
