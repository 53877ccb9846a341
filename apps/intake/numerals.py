"""Numbers as people write them, rewritten as plain ones. A whole column has one format."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import filled, numbers
from apps.intake import words
from apps.intake.amounts import as_decimals
from apps.intake.sheets import Cells
from veritas_ml.arrays import Array

_CODES = (
    "AED|BHD|BRL|CAD|CHF|CNY|COP|DZD|EGP|ETB|EUR|GBP|GHS|GNF|IDR|INR|IQD|IRR|JOD|JPY|KES|KWD|LBP|LRD"
    "|LYD|MAD|MGA|MXN|NGN|OMR|PKR|QAR|RWF|SAR|TND|TRY|TZS|UGX|USD|VND|XAF|XCD|XOF|ZAR|F ?CFA|CFA"
)
# No K or M: 5 K€ is five thousand.
_SIGNS = (
    r"(?:US|CA?|AU?|NZ|HK|MX|COL|EC|GH|[ERSL])?\p{Sc}|"
    r"L\.L\.?|kr\.?|zł|Kč|Rp\.?|Rs\.?|ل\.ل\.?|ر\.س\.?|د\.[إكأجتعمبل]\.?|ج\.م\.?"
)
_MARKS = str.maketrans({"−": "-", "–": "-", "’": "'", "٬": "'", "٪": "%"})
ARABIC_POINT = "٫"
# Cells that need no cleaning and can only be read with a decimal point.
_CERTAIN = r"^-?\d+(\.(\d{1,2}|\d{4,}))?$"
_WRAPPED = r"^\((.*)\)$|^-(.*)$|^(.*)-$|^\+(.*)$"


def _pattern(point: str, comma: str) -> str:
    groups = [rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in (comma, " ", "'")]
    lakhs = rf"[1-9]\d?(?:[{comma}]\d\d)+[{comma}]\d{{3}}"
    fraction = f"[{point}{ARABIC_POINT}]"
    return (
        rf"^(?:(?:\d+|{'|'.join(groups)}|{lakhs})(?:{fraction}\d*)?|"
        rf"{fraction}\d+)(?:[eE][+-]?\d+)?$"
    )


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def _matches(column: pa.Array, pattern: str) -> Array:
    return numbers(pc.match_substring_regex(column, pattern).fill_null(False))


@dataclass(frozen=True)
class Numerals:
    """A column of numbers whose decimal mark is not decided yet."""

    text: pa.Array
    unusual: Array  # the positions of the cells that are not plain already
    body: pa.Array  # those cells, without sign or currency
    negative: Array
    percent: Array
    fits: dict[str, Array]
    certain: Array  # written cells that are plain, and have a decimal point
    currencies: list[str]

    @classmethod
    def study(cls, cells: Cells, currency_code: str = "") -> "Numerals":
        written = filled(cells.text) if cells.typed is None else filled(cells.text) & ~cells.typed
        plain = _matches(cells.text, _CERTAIN)
        unusual = np.flatnonzero(written & ~plain)
        body = cells.text.take(unusual)
        if not pc.all(pc.string_is_ascii(body), min_count=0).as_py():
            body = words.rewrite(body, lambda text: words.plain(text).translate(_MARKS))
        currency = f"(?:{'|'.join(filter(None, [currency_code, _CODES, _SIGNS]))})"
        marks: list[str] = []
        if _matches(body, r"[^\d.,()\- ]").any():
            found = pc.extract_regex(body, f"(?P<mark>{currency})").drop_null()
            marks = words.distinct(found.field("mark"))
            body = pc.replace_substring_regex(body, rf"^([\s(+\-']*){currency}\s*", r"\1")
            body = pc.replace_substring_regex(body, rf"\s*{currency}([\s)\-]*)$", r"\1")
        body = pc.utf8_trim_whitespace(pc.utf8_ltrim(pc.utf8_trim_whitespace(body), "'"))
        body = pc.if_else(pc.is_in(pc.utf8_lower(body), pa.array(words.NOTHING)), None, body)
        negative = _matches(body, r"^\(.*\)$|^-|-$")
        body = pc.utf8_trim_whitespace(pc.replace_substring_regex(body, _WRAPPED, r"\1\2\3\4"))
        percent = _matches(body, "%$")
        if percent.any():
            body = pc.replace_substring_regex(body, r"\s*%$", "")
        pointed = numbers(pc.match_substring(cells.text, ".").fill_null(False))
        fits = {mark: _matches(body, pattern) for mark, pattern in PATTERNS.items()}
        return cls(
            cells.text, unusual, body, negative, percent, fits, written & plain & pointed, marks
        )

    @property
    def evidence(self) -> dict[str, int]:
        """How many cells can be read with one decimal mark only."""
        point, comma = self.fits["."], self.fits[","]
        counts = {
            ".": int(self.certain.sum() + np.sum(point & ~comma)),
            ",": int(np.sum(comma & ~point)),
        }
        return {mark: count for mark, count in counts.items() if count}

    @property
    def ambiguous(self) -> Array:
        """The positions of cells, such as 1,234, that each mark reads differently."""
        return self.unusual[self.fits["."] & self.fits[","] & _matches(self.body, "[.,]")]

    def rewrite(
        self, decimal: str, *, allow_percent: bool
    ) -> tuple[pa.Array, list[tuple[Array, str]]]:
        """Plain numbers, and the cells that could not be read, with the cause."""
        other = "," if decimal == "." else "."
        wrong_mark = self.unusual[self.fits[other] & ~self.fits[decimal]]
        if decimal == ",":
            wrong_mark = np.concatenate([wrong_mark, np.flatnonzero(self.certain)])
        name = {".": "point", ",": "comma"}
        faults = [
            (
                wrong_mark,
                f"has a decimal {name[other]}, but its column has a decimal {name[decimal]}",
            )
        ]
        if not len(self.unusual):
            return self.text, faults
        shortened = _matches(self.body, r"^\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)$")
        faults.append(
            (
                self.unusual[shortened],
                "was shortened by a spreadsheet, which lost digits; save the column with the "
                "Number format",
            )
        )
        readable = self.fits[decimal] & (allow_percent | ~self.percent)
        digits = pc.replace_substring_regex(self.body, f"[{other} ']", "")
        digits = pc.replace_substring_regex(digits, f"[{decimal}{ARABIC_POINT}]", ".")
        digits = pc.binary_join_element_wise(
            pc.if_else(self.negative, "-", ""), digits, pc.if_else(self.percent, "e-2", ""), ""
        )
        # What is not a number stays as written, for the checks to report.
        rewritten = pc.if_else(readable | ~filled(self.body), digits, self.text.take(self.unusual))
        mask = np.zeros(len(self.text), dtype=bool)
        mask[self.unusual] = True
        return pc.replace_with_mask(self.text, pa.array(mask), rewritten), faults


def combine(terms: list[tuple[int, pa.Array]], scale: Decimal) -> pa.Array:
    """The exact, scaled sum of signed columns of plain numbers. It is empty only if all are."""
    wide = pa.decimal256(44, 18)
    total, any_filled = pa.scalar(Decimal(0), wide), np.zeros(len(terms[0][1]), dtype=bool)
    unreadable = pa.nulls(len(any_filled), pa.string())
    for sign, text in terms:
        values = as_decimals(text)
        unreadable = pc.coalesce(unreadable, pc.if_else(values.is_null(), text, None))
        values = values.cast(wide).fill_null(pa.scalar(Decimal(0), wide))
        total = (pc.add if sign > 0 else pc.subtract)(total, values).cast(wide)
        any_filled |= filled(text)
    if scale != 1:
        total = pc.multiply(total, pa.scalar(scale.quantize(Decimal("1e-6")), pa.decimal256(19, 6)))
        total = total.cast(pa.decimal256(60, 18), safe=False)
    return pc.coalesce(unreadable, pc.if_else(any_filled, total.cast(pa.string()), None))
