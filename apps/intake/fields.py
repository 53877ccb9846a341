"""Our column names, for each kind of record."""

import re
import unicodedata

from veritas_ml.accounts import ACCOUNTS, AUDIT_AMOUNTS

KINDS = ("declarations", "outcomes", "taxpayers")
AMOUNTS = frozenset([*ACCOUNTS, *AUDIT_AMOUNTS])
DATES = frozenset(["filed_on", "opened_on", "closed_on"])
YEARS = frozenset(["fiscal_year", "first_year", "last_year"])
COLUMNS = {
    "declarations": (
        *("tin", "fiscal_year", "segment", "name", "activity_code", "sector", "office"),
        *("filed_on", "version", *ACCOUNTS),
    ),
    "outcomes": (
        *("tin", "fiscal_year", "first_year", "last_year", "opened_on", "closed_on"),
        *(*AUDIT_AMOUNTS, "amount_is", "hours", "case_no", "source"),
    ),
    "taxpayers": ("tin", "name", "segment", "activity_code", "office", "status"),
}
_BY_LETTERS = {
    kind: {name.replace("_", ""): name for name in names} for kind, names in COLUMNS.items()
}
_INDICATOR = re.compile(r"x[_\s]+(\w.*)", re.DOTALL)


def letters(header: str) -> str:
    """What is left of a header without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def indicator_name(header: str) -> str:
    return (
        "x_"
        + "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", header).casefold()))[:60]
    )


def is_indicator(name: str) -> bool:
    return name.startswith("x_")


def is_number(name: str) -> bool:
    return name in AMOUNTS or name == "hours" or is_indicator(name)


def is_figure(name: str) -> bool:
    return name in ACCOUNTS or is_indicator(name)


def our_name(kind: str, header: str) -> str | None:
    if kind == "declarations" and (match := _INDICATOR.fullmatch(header.strip().casefold())):
        return indicator_name(match[1])
    return _BY_LETTERS[kind].get(letters(header))


def missing_columns(kind: str, names: set[str]) -> list[str]:
    missing = [] if "tin" in names else ["tin"]
    if kind == "declarations":
        missing += [] if "fiscal_year" in names else ["fiscal_year"]
        missing += [] if any(map(is_figure, names)) else ["an account or an x_ indicator"]
    if kind == "outcomes":
        if "fiscal_year" not in names and not {"first_year", "last_year"} <= names:
            missing.append("fiscal_year (or first_year and last_year)")
        if not names & {"opened_on", "closed_on"}:
            missing.append("closed_on (or opened_on)")
    return missing
