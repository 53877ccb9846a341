"""Tax numbers and activity codes, which spreadsheets like to treat as numbers."""

import re

from apps.intake import words

SHORTENED = re.compile(r"\d([.,]\d+e\+?|e\+)\d\d?", re.I)
_CODE = re.compile(
    r"(?:[A-U][ .\-]?)?(\d{1,2}(?:[.,]\d{1,2}){1,2}|\d{2}\.\d{3}|\d+)(?:\s*[-–:/]?\s*[^\W\d].*)?",
    re.S,
)
# ISIC Rev.4 and NACE Rev.2 classes that start with a zero, as they look once it is lost.
_LOST_ZERO = frozenset(
    map(str, (
        111, 112, 113, 114, 115, 116, 119, 121, 122, 123, 124, 125, 126, 127, 128, 129,
        130, 141, 142, 143, 144, 145, 146, 147, 149, 150, 161, 162, 163, 164, 170, 210,
        220, 230, 240, 311, 312, 321, 322, 510, 520, 610, 620, 710, 721, 722, 723, 729,
        811, 812, 820, 891, 892, 893, 899, 910, 990,
    ))
)  # fmt: skip
# Those of them that are also the code of a three-digit group.
_ALSO_A_GROUP = frozenset(
    map(str, (
        141, 142, 143, 161, 162, 170, 210, 321, 322, 620, 721, 722, 811, 812, 910, 990,
    ))
)  # fmt: skip


def _unwrap(text: str) -> str:
    """Without the wrappers that keep a code as text in a spreadsheet: '007 and ="007"."""
    text = words.plain(text)
    if text[:1] in ("'", "="):
        text = re.sub(r"""^'(\d.*)$|^="(.*)"$""", r"\1\2", words.unescape(text))
    return text.removesuffix(".0") if text.endswith(".0") and text[:-2].isdigit() else text


def tax_number(text: str, digits: int | None = None) -> str | None:
    text = _unwrap(text)
    return text.zfill(digits) if digits and text.isdigit() else words.or_nothing(text)


def _code(text: str) -> str | None:
    """`H4930 - Transporte` and `49.30` are 4930. A code of another scheme is kept as it is."""
    text = _unwrap(text)
    if not (match := _CODE.fullmatch(text)):
        return words.or_nothing(text)
    division, *rest = re.split("[.,]", match[1])
    return division.zfill(2) + "".join(rest)


def activity_code(text: str) -> str | None:
    """With its leading zero put back, where nothing else has that code."""
    code = _code(text)
    lost = code in _LOST_ZERO and code not in _ALSO_A_GROUP and code in words.plain(text)
    return f"0{code}" if lost else code


def has_dotted_classes(written: list[str]) -> bool:
    return any(re.fullmatch(r"\d\d?[.,]\d\d", text) for text in written)


def with_last_zero(text: str) -> str:
    """A spreadsheet keeps the class 49.30 as the number 49.3."""
    return f"{text}0" if re.fullmatch(r"\d\d?[.,]\d", text) else text


def fixed_width_code(text: str, digits: int) -> str | None:
    code = _code(text)
    return code.zfill(digits) if code and code.isdigit() else code


def zero_is_lost(written: list[str]) -> bool | None:
    """Whether a column's codes such as 141 mean 0141. None if the column does not tell."""
    codes = {activity_code(text) or "" for text in written}
    if not codes & _ALSO_A_GROUP:
        return False
    bare = {text for text in map(_unwrap, written) if text.isdigit()}
    if any(len(text) == 4 and text.startswith("0") for text in bare) or not bare & _ALSO_A_GROUP:
        return False
    groups = any(len(code) == 3 and code.isdigit() and code not in _ALSO_A_GROUP for code in codes)
    classes = any(len(code) == 4 and code.isdigit() for code in codes)
    return None if groups and classes else classes


def doubtful(written: list[str]) -> str:
    return next(text for text in written if activity_code(text) in _ALSO_A_GROUP)


def with_zero(code: str | None) -> str | None:
    return f"0{code}" if code in _ALSO_A_GROUP else code
