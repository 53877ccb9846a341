"""Text cells: their spacing, their digits, and the ways of writing nothing."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from apps.core.tables import FORMULA_START

NOTHING = frozenset(
    ["", "-", "--", "–", "—", "n/a", "n.a.", "na", "#n/a", "null", "none", "nan", "nil", "\\n"]
)
DIGITS = {start + value: str(value) for start in (0x660, 0x6F0) for value in range(10)}
INVISIBLE = "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"
_PLAIN = str.maketrans(DIGITS | dict.fromkeys(map(ord, INVISIBLE)))
_ESCAPED_FORMULA = re.compile(f"'({FORMULA_START})")


def plain(text: str) -> str:
    """For codes, dates and numbers: ASCII digits, ordinary spaces, nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return " ".join(text.split())


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def unescape(text: str) -> str:
    """Undo what our CSV export does to text that looks like a formula."""
    return text[1:] if _ESCAPED_FORMULA.match(text) else text


def or_nothing(text: str) -> str | None:
    return None if text.casefold() in NOTHING else text


def rewrite(column: pa.Array, function: Callable[[str], Any]) -> pa.Array:
    """Apply a function of one cell to a column, calling it once for each distinct text."""
    encoded = column.dictionary_encode()
    return pa.array(map(function, encoded.dictionary.to_pylist()), pa.string()).take(
        encoded.indices
    )


def distinct(column: pa.Array) -> list[str]:
    return list(pc.unique(column).drop_null().to_pylist())
