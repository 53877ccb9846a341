"""From a request's JSON to checked rows."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa
from django.http import HttpRequest
from rest_framework import exceptions

from apps.intake import codes, fields, limits, words
from apps.intake.faults import Faults

MOST_FILINGS = 1_000
FILING_BYTES, BATCH_BYTES = 256 * 1024, 8 * 1024 * 1024
LONGEST_CELL = 1_000
TEXTS = {
    "tin": codes.tax_number,
    "activity_code": codes.activity_code,
    **dict.fromkeys(("segment", "name", "sector", "office", "filed_on"), str),
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Number(str):
    """A JSON number as it was written, so that no amount passes through a float."""


class TooLarge(exceptions.APIException):
    status_code = 413


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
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


def _cell(name: str, value: Any) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or (name in TEXTS and isinstance(value, Number)):
        raise ValueError("must be a string" if name in TEXTS else "must be a number")
    if len(value) > LONGEST_CELL or _SURROGATE.search(value):
        raise ValueError(f"must be valid text of at most {LONGEST_CELL:,} characters")
    if name in TEXTS:
        return TEXTS[name](value) or None
    if name in ("fiscal_year", "version"):
        value = value.removesuffix(".0")
    return value if isinstance(value, Number) else words.plain(value) or None


def cells_of(filings: Sequence[Any], faults: Faults) -> dict[str, pa.Array]:
    """A column of plain text for each field that any filing has."""
    columns: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(filings))
    for row, filing in enumerate(filings):
        if not isinstance(filing, dict):
            faults.add([row], "", "must be a JSON object")
            continue
        if len(filing) > limits.COLUMNS or len(columns) > limits.COLUMNS:
            raise TooLarge(f"There are more than the limit of {limits.COLUMNS:,} fields.")
        for given, value in filing.items():
            if len(given) > 200 or (name := _our_name(given)) is None:
                faults.add([row], _SURROGATE.sub("?", given[:200]) or " ", "is not a known field")
            elif columns[name][row] is not None:
                faults.add([row], name, "is given twice")
            else:
                try:
                    columns[name][row] = _cell(name, value)
                except ValueError as error:
                    faults.add([row], name, str(error))
    together = pa.array([cell for cells in columns.values() for cell in cells], pa.string())
    return {
        name: together.slice(at * len(filings), len(filings)) for at, name in enumerate(columns)
    }
