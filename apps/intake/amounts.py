"""Plain numbers to exact minor units. No amount passes through a float."""

import re
from contextlib import suppress
from decimal import ROUND_DOWN, Context, Decimal

import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import bytes_of, filled, numbers
from apps.core.money import WHOLE_DIGITS, Currency
from apps.intake import words

NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,4})?$"
_FITS = rf"^-?[0-9]{{1,{WHOLE_DIGITS}}}(\.[0-9]{{1,18}})?$"
_EXACT = pa.decimal128(WHOLE_DIGITS + 19, 18)
_CONTEXT = Context(prec=60, rounding=ROUND_DOWN)


def written_out(text: str) -> str | None:
    """An exponent or a long fraction, written out; None if it is no number or too large."""
    if len(text) > 100 or not re.fullmatch(NUMBER, text):
        return None
    value = Decimal(text)
    if value and value.adjusted() >= WHOLE_DIGITS:
        return None
    return format(_CONTEXT.quantize(value, Decimal("1e-18")), "f")


def as_decimals(text: pa.Array) -> pa.Array:
    """Null where a cell is empty, is not a number, or is too large."""
    other = filled(text) & ~numbers(pc.match_substring_regex(text, _FITS).fill_null(False))
    if other.any():
        text = pc.replace_with_mask(
            text, pa.array(other), words.rewrite(text.filter(other), written_out)
        )
    return text.cast(_EXACT)


def as_minor_units(text: pa.Array, currency: Currency) -> pa.Array:
    """Rounded to the minor unit, with halves away from zero."""
    written = bytes_of(text)
    if written.min(initial=255) >= ord("-") and written.max(initial=0) <= ord("9"):
        with suppress(pa.ArrowInvalid):  # something needs rounding, or is no amount
            if (pc.max(pc.binary_length(text)).as_py() or 0) < 30:
                exact = text.cast(
                    pa.decimal128(WHOLE_DIGITS + currency.decimals, currency.decimals)
                )
                return exact.view(pa.decimal128(18, 0)).cast(pa.int64())
    rounded = pc.round(as_decimals(text), currency.decimals, round_mode="half_towards_infinity")
    return rounded.view(pa.decimal128(_EXACT.precision, 18 - currency.decimals)).cast(pa.int64())
