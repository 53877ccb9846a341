"""From an activity code to its sector, and to whether the models cover it."""

from collections.abc import Iterable, Mapping

OTHER = "Other"
# Code prefixes, or ranges of prefixes, of ISIC Rev.4 and NACE Rev.2.
DEFAULT_TABLE = {
    "Manufacturing": ["10-33"],
    "Sales": ["45-47"],
    "Real Estate": ["68"],
    "Services": ["49-67", "69-96"],
}
DEFAULT_UNCOVERED = ["641", "65"]


def _match_length(code: str, pattern: str) -> int:
    low, _, high = pattern.partition("-")
    if low.isdigit() and high.isdigit() and len(low) == len(high):
        head = code[: len(low)]
        return len(low) if len(head) == len(low) and head.isdigit() and low <= head <= high else 0
    return len(pattern) if code.casefold().startswith(pattern.casefold()) else 0


def sector_of(code: str, table: Mapping[str, Iterable[str]]) -> str:
    """The sector with the longest pattern that matches the code."""
    best, longest = OTHER, 0
    for sector, patterns in table.items():
        for pattern in patterns:
            if (length := _match_length(code, pattern)) > longest:
                best, longest = sector, length
    return best


def is_covered(code: str, uncovered: Iterable[str]) -> bool:
    return not any(_match_length(code, pattern) for pattern in uncovered)
