"""The limits of one imported file. `docs/data.md` states them."""

from apps.core.errors import Refusal

MIB, GIB = 1024**2, 1024**3
FILE_BYTES = 2 * GIB
UNZIPPED_BYTES = 4 * GIB
ROWS = 10_000_000
COLUMNS = 1_000
CELLS = 300_000_000
MISSHAPEN_CELLS = 5_000_000  # in the rows of a CSV that are not as wide as its header


def unzipped_bytes(size: int) -> int:
    """Real files shrink up to fifty times when zipped; one made to exhaust memory, a thousand."""
    return min(256 * MIB + 200 * size, UNZIPPED_BYTES)


def workbook_memory(unzipped: int) -> int:
    """Opening takes about 110 bytes a cell, and no format stores a cell in fewer than 6."""
    return min(256 * MIB + 24 * unzipped, 16 * GIB)


def require(name: str, what: str, found: int, limit: int) -> None:
    if found > limit:
        raise Refusal(
            f"{name} has {found:,} {what}, and the limit is {limit:,}. Split it, or trim it."
        )


def require_shape(name: str, rows: int, columns: int) -> None:
    require(name, "columns", columns, COLUMNS)
    require(name, "rows", rows, ROWS)
    require(name, "cells", rows * columns, CELLS)
