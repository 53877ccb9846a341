"""From a request's JSON to checked fields."""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.http import HttpRequest
from rest_framework import exceptions

from apps.core.money import Currency
from apps.intake import codes, fields, limits, words
from apps.intake.cell_rules import EMPTY, REQUIRED, Invalid, check_cell
from apps.intake.declarations import NO_FIGURES

MOST_FILINGS = 1_000
FILING_BYTES, BATCH_BYTES = 256 * 1024, 8 * 1024 * 1024
LONGEST_CELL = 1_000
TEXTS: dict[str, Callable[[str], str | None]] = {
    "tin": codes.tax_number,
    "activity_code": codes.activity_code,
    **dict.fromkeys(("segment", "name", "sector", "office", "filed_on"), str),
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Number(str):
    """A JSON number as it was written, so that no amount passes through a float."""


class TooLarge(exceptions.APIException):
    status_code = 413


class Refused(Exception):
    """One filing's causes, by field. The whole filing's is under an empty name."""

    def __init__(self, causes: dict[str, str], status: int = 400) -> None:
        self.status = status
        self.errors = {
            field or "non_field_errors": [f"{'It' if field else 'The declaration'} {cause}."]
            for field, cause in causes.items()
        }


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        repeated = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise exceptions.ParseError(f"The field {repeated[:200]!a} is given twice.")
    return members


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_without_repeats
)


def read_body(request: HttpRequest, most: int) -> Any:
    if request.content_type != "application/json":
        raise exceptions.UnsupportedMediaType(request.content_type or "")
    stated = request.META.get("CONTENT_LENGTH")
    # Django takes a chunked body, which states no length, for an empty one.
    stream = request if stated else request.META["wsgi.input"]
    if int(stated or 0) > most or len(body := stream.read(most + 1)) > most:
        raise TooLarge(f"The body is larger than the limit of {most:,} bytes.")
    try:
        return _DECODER.decode(body.decode("utf-8-sig"))
    except RecursionError:
        raise exceptions.ParseError("The body is nested; a declaration is flat.") from None
    except ValueError as error:
        raise exceptions.ParseError(f"The body is not JSON in UTF-8: {error}.") from None


@lru_cache(maxsize=4096)
def _our_name(given: str) -> str | None:
    return fields.our_name("declarations", given)


def _plain(name: str, value: Any) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or (name in TEXTS and isinstance(value, Number)):
        raise Invalid("must be a string" if name in TEXTS else "must be a number")
    if len(value) > LONGEST_CELL or (not value.isascii() and _SURROGATE.search(value)):
        raise Invalid(f"must be valid text of at most {LONGEST_CELL:,} characters")
    if name in TEXTS:
        return TEXTS[name](value)
    if not isinstance(value, Number) and codes.SHORTENED.fullmatch(value):
        raise Invalid("was shortened by a spreadsheet, which lost digits")
    if name in ("fiscal_year", "version"):
        value = value.removesuffix(".0")
    return value if isinstance(value, Number) else words.plain(value)


def checked(filing: Any, currency: Currency) -> dict[str, Any]:
    """The fields that have a value, under our names and with their types. Raises Refused."""
    if not isinstance(filing, dict) or len(filing) > limits.COLUMNS:
        raise Refused({"": f"must be a JSON object of at most {limits.COLUMNS:,} fields"})
    values, causes = {}, {}
    for given, value in filing.items():
        if len(given) > 200 or (name := _our_name(given)) is None:
            causes[_SURROGATE.sub("?", given[:200]) or " "] = "is not a known field"
        elif name in values:
            causes[name] = "is given twice"
        else:
            try:
                text = _plain(name, value)
                values[name] = check_cell(name, text, currency) if text else None
            except Invalid as invalid:
                causes[name] = str(invalid)
    values = {name: value for name, value in values.items() if value is not None}
    causes = {name: EMPTY for name in REQUIRED["declarations"] if name not in values} | causes
    if causes or not any(map(fields.is_figure, values)):
        raise Refused(causes or {"": NO_FIGURES})
    return values
