"""A program that opens the workbook on its standard input, and prints its rows as JSON lines.

Calamine lays a sheet out as a full rectangle before we can ask for its size, and ends the whole
process if that does not fit in memory. A few kilobytes with one far cell can ask for gigabytes.
So it runs in a process of its own, under a memory limit, and imports nothing of ours.
"""

import io
import json
import sys
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

DAMAGED = 3  # the exit status
CELLS_AT_ONCE = 100_000


def _limit_memory(most: int) -> None:
    # Where the system refuses, a lower limit is in force already, or it has no such limits.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def _as_text(value: Any) -> str:
    if isinstance(value, CellError):
        return value.value
    return value.isoformat()[:10] if isinstance(value, date) else str(value)


def _send(message: Any) -> None:
    print(json.dumps(message, default=_as_text), flush=True)


def main(memory: int, wanted: list[str]) -> None:
    """For each sheet, an object that describes it, then lists of its rows."""
    _limit_memory(memory)
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for about in book.sheets_metadata:
        if not (about.name in wanted if wanted else about.visible == SheetVisibleEnum.Visible):
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.start is None or sheet.end is None:
            continue
        _send(
            {
                "title": about.name,
                "alone": len(book.sheet_names) == 1,
                "above": sheet.start[0],
                "height": sheet.end[0] + 1,
                "width": sheet.end[1] + 1,
            }
        )
        rows = islice(sheet.iter_rows(preserve_errors=True), sheet.start[0], None)
        while some := list(islice(rows, max(100, CELLS_AT_ONCE // sheet.width))):
            _send(some)


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    except CalamineError as error:
        sys.exit(1 if "limit exceeded" in str(error) else DAMAGED)
