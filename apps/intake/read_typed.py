"""Reads the sources whose cells have types: workbooks, Parquet and query results."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from apps.core.errors import Refusal
from apps.intake import limits
from apps.intake.sheets import (
    HEADER_SEARCH_ROWS,
    Cells,
    Recognises,
    Sheet,
    find_header,
    tidy_header,
)


def _spell(value: Any) -> str | None:
    match value:
        case str():
            return value or None
        case float():
            if value != value:
                return None
            return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
        case bool():
            return str(value).lower()
        case date():
            return value.isoformat()[:10]
        case Decimal():
            return format(value, "f")
    return None if value is None else str(value)


def cells_of(values: Sequence[Any]) -> Cells:
    typed = np.fromiter((not isinstance(value, str | bool) for value in values), bool, len(values))
    return Cells(pa.array(map(_spell, values), pa.string(), size=len(values)), typed)


def _require_unzipped_size(name: str, data: bytes) -> None:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unzipped = sum(member.file_size for member in archive.infolist())
        limits.require(name, "bytes once unzipped", unzipped, limits.UNZIPPED_BYTES)


def read_workbook(
    name: str, data: bytes, wanted: Sequence[str], recognises: Recognises
) -> Iterator[Sheet]:
    """The wanted sheets, or else every visible one that holds anything."""
    try:
        _require_unzipped_size(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data), load_merged_cells=False)  # type: ignore[call-arg]
        titles = [
            about.name
            for about in book.sheets_metadata
            if (about.name in wanted if wanted else about.visible == SheetVisibleEnum.Visible)
        ]
        for title in titles:
            label = name if len(book.sheet_names) == 1 else f"{name} [{title}]"
            sheet = book.get_sheet_by_name(title)
            limits.require_shape(label, sheet.total_height, sheet.total_width)
            if rows := sheet.to_python(skip_empty_area=False):
                head = [[_spell(cell) or "" for cell in row] for row in rows[:HEADER_SEARCH_ROWS]]
                start = find_header(head, recognises)
                body = rows[start + 1 :]
                yield Sheet(
                    name=label,
                    headers=[tidy_header(cell) for cell in head[start]],
                    columns=[cells_of([row[at] for row in body]) for at in range(len(rows[start]))],
                    row_numbers=np.arange(len(body)) + start + 2,
                    how={"format": "workbook", "sheet": title, "header row": str(start + 1)},
                )
    except (CalamineError, zipfile.BadZipFile):
        raise Refusal(
            f"{name} is not a workbook that we can open: it is damaged, or has a password."
        ) from None


def _arrow_cells(column: pa.ChunkedArray) -> Cells:
    values = column.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        text = values.cast(pa.string())
        return Cells(pc.if_else(pc.equal(text, ""), None, text))
    if pa.types.is_integer(kind) or pa.types.is_date32(kind):
        return Cells(values.cast(pa.string()), np.ones(len(values), dtype=bool))
    return cells_of(values.to_pylist())


def read_parquet(name: str, data: bytes) -> Sheet:
    try:
        source = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = source.metadata
        limits.require_shape(name, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.require(name, "bytes once unzipped", unpacked, limits.UNZIPPED_BYTES)
        table = source.read()
    except (pa.ArrowException, OSError):
        raise Refusal(f"{name} is not a Parquet file that we can open: it is damaged.") from None
    return Sheet(
        name=name,
        headers=[tidy_header(header) for header in table.column_names],
        columns=[_arrow_cells(column) for column in table.columns],
        row_numbers=np.arange(len(table)) + 1,
        how={"format": "Parquet"},
    )
