"""What one plain cell may hold. Files, queries and the endpoint all keep to these rules."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

import pyarrow as pa

from apps.core.money import WHOLE_DIGITS, Currency
from apps.intake import codes, fields
from apps.intake.amounts import NUMBER, written_out
from apps.register.search import LONGEST_TIN

FIRST_YEAR = 1950
LARGEST_INDICATOR = 1e18
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
NOT_A_NUMBER, EMPTY = "is not a number", "is empty"
AMOUNT_TOO_LARGE = f"is too large: the limit is {WHOLE_DIGITS} digits"
INDICATOR_TOO_LARGE = "is too large: the limit is 18 digits"
REQUIRED = {"declarations": ("tin", "fiscal_year"), "outcomes": ("tin",), "taxpayers": ("tin",)}
_NUMBER = re.compile(NUMBER)


class Invalid(ValueError):
    pass


def _text(text: str, longest: int) -> str | None:
    text = " ".join(text.split())
    if len(text) > longest:
        raise Invalid(f"is longer than {longest} characters")
    if _UNPRINTABLE.search(text):
        raise Invalid("holds a control character")
    return text or None


def _tax_number(text: str) -> str | None:
    if codes.SHORTENED.fullmatch(text):
        raise Invalid(
            "is a tax number that a spreadsheet shortened, and its digits are lost; "
            "export it again with the column formatted as Text"
        )
    return _text(text, LONGEST_TIN)


def _whole(text: str, low: int, high: int, what: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and low <= int(text) <= high):
        raise Invalid(f"is not {what} from {low} to {high}")
    return int(text)


def _year(text: str) -> int:
    return _whole(text, FIRST_YEAR, date.today().year + 1, "a year")


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise Invalid("is not a date, such as 2024-03-31") from None
    if day.year < FIRST_YEAR:
        raise Invalid(f"is before {FIRST_YEAR}")
    if day > date.today() + timedelta(days=1):
        raise Invalid("is in the future")
    return day


def _one_of(*allowed: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        for choice in allowed:
            if choice.casefold() == text.strip().casefold():
                return choice
        raise Invalid(f"is not {', '.join(allowed[:-1])} or {allowed[-1]}")

    return parse


PARSERS: dict[str, tuple[Callable[[str], Any], pa.DataType]] = {
    "tin": (_tax_number, pa.string()),
    "name": (partial(_text, longest=300), pa.string()),
    "office": (partial(_text, longest=100), pa.string()),
    **dict.fromkeys(
        ("activity_code", "sector", "case_no"), (partial(_text, longest=60), pa.string())
    ),
    **dict.fromkeys(fields.YEARS, (_year, pa.int64())),
    **dict.fromkeys(fields.DATES, (_day, pa.date32())),
    "version": (partial(_whole, low=0, high=999_999, what="a whole number"), pa.int64()),
    "segment": (_one_of("SME", "LT"), pa.string()),
    "status": (_one_of("active", "inactive", "exempt"), pa.string()),
    "source": (_one_of("model", "officer", "random"), pa.string()),
    "amount_is": (_one_of("total", "yearly"), pa.string()),
}


def check_cell(name: str, text: str, currency: Currency) -> Any:
    """What `checks.check` makes of one cell, without the cost of columns. Raises Invalid."""
    if name in PARSERS:
        return PARSERS[name][0](text)
    if not _NUMBER.fullmatch(text):
        raise Invalid(NOT_A_NUMBER)
    if name not in fields.AMOUNTS:
        if abs(value := float(text)) >= LARGEST_INDICATOR:
            raise Invalid(INDICATOR_TOO_LARGE)
        return value + 0.0
    if (plain := written_out(text)) is None:
        raise Invalid(AMOUNT_TOO_LARGE)
    return currency.minor(plain)
