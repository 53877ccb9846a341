"""The limits of one imported file. `docs/data.md` states them."""

from apps.core.errors import Refusal

GIB = 1024**3
FILE_BYTES = 2 * GIB
UNZIPPED_BYTES = 4 * GIB
ROWS = 10_000_000
COLUMNS = 1_000
CELLS = 300_000_000
WORKBOOK_CELLS = 60_000_000


def require(name: str, what: str, found: int, limit: int) -> None:
    if found > limit:
        raise Refusal(
            f"{name} has {found:,} {what}, and the limit is {limit:,}. Split it, or trim it."
        )


def require_shape(name: str, rows: int, columns: int) -> None:
    require(name, "columns", columns, COLUMNS)
    require(name, "rows", rows, ROWS)
    require(name, "cells", rows * columns, CELLS)
