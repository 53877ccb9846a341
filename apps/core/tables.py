"""The one writer of CSV and XLSX. Text stays text: no cell can become a formula."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from django.http import FileResponse

from apps.core.errors import Refusal
from apps.core.money import Currency

FORMATS = ("csv", "xlsx")
XLSX_ROWS = 1_048_575
XLSX_DIGITS = 15
# Text that a spreadsheet would run gets an apostrophe in CSV. Import takes it off again.
FORMULA_START = r"'*[=+\-@\t\r]"
CHANCE = pa.decimal128(7, 6)


def exact_amounts(minor: Any, currency: Currency) -> pa.Array:
    column = minor.combine_chunks() if isinstance(minor, pa.ChunkedArray) else minor
    return column.cast(pa.decimal128(19, 0)).view(pa.decimal128(19, currency.decimals))


def estimates(values: Any, currency: Currency) -> pa.Array:
    return pa.array(values, pa.float64(), from_pandas=True).cast(
        pa.decimal128(30, currency.decimals)
    )


def chances(values: Any) -> pa.Array:
    return pa.array(values, pa.float64(), from_pandas=True).cast(CHANCE)


def _write_csv(table: pa.Table, stream: IO[bytes]) -> None:
    columns = [
        pc.replace_substring_regex(
            pc.if_else(pc.equal(column, ""), None, column), f"^({FORMULA_START})", r"'\1"
        )
        if pa.types.is_string(column.type)
        else column
        for column in table.columns
    ]
    header = io.StringIO()
    names = (re.sub(f"^({FORMULA_START})", r"'\1", name) for name in table.column_names)
    csv.writer(header, lineterminator="\n").writerow(names)
    stream.write(header.getvalue().encode())
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), stream, options)


def _cell_writer(book: Any, sheet: Any, kind: pa.DataType) -> tuple[Callable[..., Any], Any]:
    def write_decimal(row: int, column: int, value: Decimal, style: Any) -> None:
        # A cell's number holds 15 digits, so a longer amount stays exact as text.
        if len(value.normalize().as_tuple().digits) > XLSX_DIGITS:
            sheet.write_string(row, column, str(value), style)
        else:
            sheet.write_number(row, column, float(value), style)

    if pa.types.is_decimal(kind):
        pattern = "0.0%" if kind == CHANCE else "#,##0." + "0" * kind.scale
        return write_decimal, book.add_format({"num_format": pattern})
    if pa.types.is_date(kind):
        return sheet.write_datetime, book.add_format({"num_format": "yyyy-mm-dd"})
    if pa.types.is_boolean(kind):
        return sheet.write_boolean, None
    if pa.types.is_string(kind):
        return sheet.write_string, book.add_format({"num_format": "@"})
    return sheet.write_number, None


def _write_sheet(book: Any, title: str, table: pa.Table, page_header: str) -> None:
    sheet = book.add_worksheet(title)
    heading = book.add_format({"bold": True, "bg_color": "#1F3A5F", "font_color": "white"})
    writers = [_cell_writer(book, sheet, field.type) for field in table.schema]
    for position, name in enumerate(table.column_names):
        sample = table.column(position).slice(0, 200).to_pylist()
        longest = max([len(name) + 2, *(len(str(value)) + 2 for value in sample if value)])
        # Marked as text, a column keeps the leading zeros of what is typed into it later.
        sheet.set_column(position, position, min(longest + 2, 80), writers[position][1])
        sheet.write_string(0, position, name, heading)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header(f"&C{page_header}")
    row = 0
    for batch in table.to_batches(10_000):
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            row += 1
            for position, value in enumerate(values):
                if value is not None and value != "":
                    write, style = writers[position]
                    write(row, position, value, style)


def write(sheets: Mapping[str, pa.Table], stream: IO[bytes], form: str, mark: str = "") -> None:
    """CSV holds the first sheet only. `mark` is printed at the top of every XLSX page."""
    first = next(iter(sheets.values()))
    if form == "csv":
        _write_csv(first, stream)
        return
    if len(first) > XLSX_ROWS:
        raise Refusal(f"{len(first):,} rows do not fit in a worksheet. Export CSV, or one year.")
    import xlsxwriter

    with xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
        for title, table in sheets.items():
            _write_sheet(book, title, table, mark)


def format_of(path: Path) -> str:
    if (form := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise Refusal(f"{path.name}: the file's name must end in .csv or .xlsx.")
    if path.is_dir():
        raise Refusal(f"{path} is a folder.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    return form


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, and that only its owner can read."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w+b") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def save(sheets: Mapping[str, pa.Table], path: Path, mark: str = "") -> None:
    form = format_of(path)
    with replacing(path) as stream:
        write(sheets, stream, form, mark)


def download(sheets: Mapping[str, pa.Table], name: str, form: str, mark: str = "") -> FileResponse:
    stream = io.BytesIO()
    write(sheets, stream, form, mark)
    stream.seek(0)
    return FileResponse(stream, as_attachment=True, filename=f"{name}.{form}")


def facts(pairs: Mapping[str, object]) -> pa.Table:
    """A sheet of parameters."""
    return pa.table({"parameter": list(pairs), "value": [str(value) for value in pairs.values()]})
