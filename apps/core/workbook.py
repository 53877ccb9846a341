"""Writes tables as XLSX, with each cell of its column's type."""

from collections.abc import Callable, Mapping
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from apps.core.errors import Refusal

MOST_ROWS = 1_048_575
CELL_DIGITS = 15


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, and a float may need 17 to be read back."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _cell_writer(sheet: Any, kind: pa.DataType) -> Callable[..., Any]:
    def write_decimal(row: int, column: int, text: str, style: Any) -> None:
        # A cell's number holds 15 digits, so a longer amount stays exact as text.
        if len(text) > CELL_DIGITS and len(text.replace(".", "").strip("-0")) > CELL_DIGITS:
            sheet.write_string(row, column, text, style)
        else:
            sheet.write_number(row, column, float(text), style)

    def write_float(row: int, column: int, value: float, style: Any) -> None:
        sheet.write_number(row, column, _AllDigits(value), style)

    writers = {
        pa.float64(): write_float,
        pa.date32(): sheet.write_datetime,
        pa.bool_(): sheet.write_boolean,
        pa.string(): sheet.write_string,
    }
    return write_decimal if pa.types.is_decimal(kind) else writers.get(kind, sheet.write_number)


def _pattern(kind: pa.DataType, percent: pa.DataType) -> str:
    usual = "#,##0." + "0" * kind.scale if pa.types.is_decimal(kind) else "General"
    return {percent: "0.0%", pa.date32(): "yyyy-mm-dd", pa.string(): "@"}.get(kind, usual)


def _values(column: pa.Array) -> list[Any]:
    return list(
        (column.cast(pa.string()) if pa.types.is_decimal(column.type) else column).to_pylist()
    )


def _write_sheet(book: Any, sheet: Any, table: pa.Table, percent: pa.DataType) -> None:
    heading = book.add_format({"bold": True, "bg_color": "#1F3A5F", "font_color": "white"})
    writers = [_cell_writer(sheet, kind) for kind in table.schema.types]
    styles = [book.add_format({"num_format": _pattern(own, percent)}) for own in table.schema.types]
    for position, name in enumerate(table.column_names):
        sample = table.column(position).slice(0, 200).to_pylist()
        longest = max([len(name) + 2, *(len(str(value)) + 2 for value in sample if value)])
        # Marked as text, a column keeps the leading zeros of what is typed into it later.
        sheet.set_column(position, position, min(longest + 2, 80), styles[position])
        sheet.write_string(0, position, name, heading)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    row = 0
    for batch in table.to_batches(10_000):
        for values in zip(*map(_values, batch.columns), strict=True):
            row += 1
            for position, value in enumerate(values):
                if value is not None and value != "":
                    writers[position](row, position, value, styles[position])


def write_workbook(
    sheets: Mapping[str, pa.Table], stream: IO[bytes], mark: str, *, percent: pa.DataType
) -> None:
    """`mark` is printed at the top of every page. Columns of the type `percent` show as such."""
    if (rows := max(map(len, sheets.values()))) > MOST_ROWS:
        raise Refusal(f"{rows:,} rows do not fit in a worksheet. Export CSV, or one year.")
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        for title, table in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)
            sheet.set_header(f"&C{mark}")
            _write_sheet(book, sheet, table, percent)
