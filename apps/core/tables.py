"""The one writer of CSV and XLSX. Text stays text: no cell can become a formula."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from django.http import FileResponse

from apps.core.columns import whole
from apps.core.errors import Refusal
from apps.core.money import Currency

FORMATS = ("csv", "xlsx")
# Text that a spreadsheet would run gets an apostrophe in CSV. Import takes it off again.
FORMULA_START = r"'*[=+\-@\t\r]"
CHANCE = pa.decimal128(7, 6)


def exact_amounts(minor: Any, currency: Currency) -> pa.Array:
    return whole(minor).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, currency.decimals))


def estimates(values: Any, currency: Currency) -> pa.Array:
    return pa.array(values, pa.float64(), from_pandas=True).cast(
        pa.decimal128(30, currency.decimals)
    )


def chances(values: Any) -> pa.Array:
    return pa.array(values, pa.float64(), from_pandas=True).cast(CHANCE)


def _for_csv(column: Any) -> Any:
    if pa.types.is_string(column.type):
        text = pc.if_else(pc.equal(column, ""), None, column)
        return pc.replace_substring_regex(text, f"^({FORMULA_START})", r"'\1")
    if pa.types.is_floating(column.type):
        text = whole(column.cast(pa.string()))
        if pc.any(exponent := pc.match_substring(text, "e").fill_null(False)).as_py():
            plain = [format(Decimal(own), "f") for own in text.filter(exponent).to_pylist()]
            return pc.replace_with_mask(text, exponent, pa.array(plain))
    return column


def _write_csv(table: pa.Table, stream: IO[bytes]) -> None:
    columns = list(map(_for_csv, table.columns))
    header = io.StringIO()
    names = (re.sub(f"^({FORMULA_START})", r"'\1", name) for name in table.column_names)
    csv.writer(header, lineterminator="\n").writerow(names)
    stream.write(header.getvalue().encode())
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), stream, options)


def write(sheets: Mapping[str, pa.Table], stream: IO[bytes], form: str, mark: str = "") -> None:
    """CSV holds the first sheet only. `mark` is printed at the top of every XLSX page."""
    first = next(iter(sheets.values()))
    if form == "csv":
        _write_csv(first, stream)
    else:
        from apps.core.workbook import write_workbook

        write_workbook(sheets, stream, mark, percent=CHANCE)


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
