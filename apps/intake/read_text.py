"""Reads CSV with a comma, semicolon, tab or bar between its cells."""

import csv
import io
from itertools import islice
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from apps.core.columns import bytes_of, filled, numbers
from apps.core.errors import Refusal
from apps.intake import limits
from apps.intake.sheets import (
    HEADER_SEARCH_ROWS,
    Cells,
    Recognises,
    Sheet,
    find_header,
    header_merit,
    tidy_header,
)

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
HEAD_CHARACTERS = 1_000_000
SHORT = "has fewer cells than the header, so its figures may be in the wrong columns"
LONG = "has more cells than the header, so its figures may be in the wrong columns"
SWALLOWED = "has a quotation mark that is not closed, and that takes in the rows below it"
csv.field_size_limit(HEAD_CHARACTERS + 1)


def decode(name: str, data: bytes, code_page: str) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", code_page], threshold=100, preemptive_behaviour=False
    )
    # Bytes that are valid UTF-8 are UTF-8, however odd their text looks.
    reading = max(readings, key=lambda each: "utf_8" in each.could_be_from_charset, default=None)
    if reading is None:
        raise Refusal(
            f"{name} is not a workbook, Parquet, or text in UTF-8, UTF-16 or {code_page}. If it "
            "is a CSV in another code page, name that: `encoding` in a mapping, or in the "
            "settings."
        )
    return str(reading), reading.encoding.replace("_", "-")


def _head(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and where in the text each ends."""
    stream = io.StringIO(text[:HEAD_CHARACTERS], newline="")
    rows, ends = [], []
    for row in islice(
        csv.reader(iter(stream.readline, ""), delimiter=delimiter), HEADER_SEARCH_ROWS
    ):
        rows.append(row)
        ends.append(stream.tell())
    return rows, ends


def _parse(
    name: str, body: bytes, delimiter: str, width: int
) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows of the header's width, and the others by their position."""
    ragged: dict[int, list[str]] = {}
    most_ragged = limits.MISSHAPEN_CELLS // max(width, 20)

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = next(
            csv.reader([row.text[:HEAD_CHARACTERS]], delimiter=delimiter), []
        )[: width + 1]
        return "skip" if len(ragged) <= most_ragged else "error"

    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    if not body.strip():
        return schema.empty_table(), ragged
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(
                column_names=schema.names, use_threads=False, block_size=1 << 24
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        if len(ragged) > most_ragged:
            raise Refusal(
                f"{name} has more than the limit of {most_ragged:,} rows with more or fewer cells "
                "than its header. Export it again."
            ) from None
        raise Refusal(
            f"{name} cannot be split into rows. Look for a quotation mark that is never closed."
        ) from None
    return table, ragged


def _restore(table: pa.Table, ragged: dict[int, list[str]]) -> tuple[pa.Table, dict[int, str]]:
    """Put the ragged rows back in their places, and say what is wrong with each."""
    width = table.num_columns
    causes = {position: SHORT if len(row) < width else LONG for position, row in ragged.items()}
    padded = [[cell or None for cell in [*row, *[""] * width][:width]] for row in ragged.values()]
    extra = pa.table(
        [pa.array(cells, pa.string()) for cells in zip(*padded, strict=True)], table.column_names
    )
    regular = np.setdiff1d(np.arange(len(table) + len(extra)), list(ragged))
    return pa.concat_tables([table, extra]).take(np.argsort([*regular, *ragged])), causes


def _width(headers: list[str], rows: list[list[str]]) -> int:
    """Some programs end every row with a delimiter, or only the header."""
    named = max((at + 1 for at, header in enumerate(headers) if header), default=1)
    widths = {len(row) for row in rows if any(row[1:])}
    return widths.pop() if len(widths) == 1 and min(widths) >= named else max(len(headers), 1)


def _misplaced(table: pa.Table, headers: list[str], delimiter: str) -> dict[int, str]:
    """The rows of the right width whose cells are in the wrong places all the same."""
    causes: dict[int, str] = {}
    for at, column in enumerate(table.columns):
        if at >= len(headers):
            causes |= dict.fromkeys(np.flatnonzero(filled(column)).tolist(), LONG)
        elif len(headers) > 2 and any(ord("\n") in bytes_of(own) for own in column.chunks):
            rows = np.flatnonzero(numbers(pc.match_substring(column, "\n").fill_null(False)))
            held = numbers(pc.count_substring(column.take(rows), delimiter))
            causes |= dict.fromkeys(rows[held >= len(headers) - 1].tolist(), SWALLOWED)
    return causes


def read_text(name: str, data: bytes, code_page: str, recognises: Recognises) -> Sheet:
    text, encoding = decode(name, data, code_page)
    if "\0" in text[:HEAD_CHARACTERS]:
        raise Refusal(
            f"{name} is not a CSV, XLSX, XLS, ODS or Parquet file, or is UTF-16 without its "
            "byte-order mark."
        )
    text = text.removesuffix("\x1a")
    heads = {delimiter: _head(text, delimiter) for delimiter in DELIMITERS}
    if not text.strip():
        raise Refusal(f"{name} is empty.")
    starts = {delimiter: find_header(rows, recognises) for delimiter, (rows, _) in heads.items()}
    delimiter = max(heads, key=lambda each: header_merit(heads[each][0][starts[each]], recognises))
    rows, ends = heads[delimiter]
    start = starts[delimiter]
    headers = [tidy_header(cell) for cell in rows[start]]
    width = _width(headers, rows[start + 1 :])
    headers = headers[:width]
    limits.require_shape(name, (text.count("\n") or text.count("\r")) - start - 1, width)
    body = text[ends[start] :].encode()
    del text
    table, ragged = _parse(name, body, delimiter, width)
    causes: dict[int, str] = {}
    if ragged:
        table, causes = _restore(table, ragged)
    causes |= _misplaced(table, headers, delimiter)
    return Sheet(
        name=name,
        headers=headers,
        columns=[Cells(column.combine_chunks()) for column in table.columns[: len(headers)]],
        row_numbers=np.arange(len(table)) + start + 2,
        how={
            "format": f"CSV with {DELIMITERS[delimiter]}s",
            "encoding": encoding,
            "header row": str(start + 1),
        },
        misshapen={position + start + 2: cause for position, cause in causes.items()},
    )
