"""Reads Parquet."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from apps.core.errors import Refusal
from apps.intake import limits
from apps.intake.sheets import Cells, Sheet, tidy_header
from apps.intake.typed_cells import EXACT_FLOATS, Columns, cells_of

ROWS_AT_ONCE = 65_536
WIDEST_FIXED_CELL = 1_000


def _float_text(values: pa.Array) -> pa.Array:
    whole = pc.equal(values, pc.floor(values))
    integers = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(integers, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))


def _cells(values: pa.Array) -> Cells:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind, typed = values.type, np.ones(len(values), dtype=bool)
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        text = values.cast(pa.string())
        return Cells(pc.if_else(pc.equal(text, ""), None, text))
    if pa.types.is_integer(kind) or pa.types.is_date32(kind) or pa.types.is_decimal(kind):
        return Cells(values.cast(pa.string()), typed)
    if (
        kind in (pa.float32(), pa.float64())
        and (pc.max(pc.abs(values)).as_py() or 0) < EXACT_FLOATS
    ):
        return Cells(_float_text(values), typed)
    return cells_of(values.to_pylist())


def _unpacked_bytes(values: pa.Array) -> int:
    """One long text that is repeated in every row is small only until it is written out."""
    if not pa.types.is_dictionary(values.type) or pa.types.is_primitive(values.type.value_type):
        return 0
    return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)


def _open(name: str, data: bytes) -> Any:
    source = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    about = source.metadata
    limits.require_shape(name, about.num_rows, about.num_columns)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    unzipped = sum(group.total_byte_size for group in groups)
    limits.require(name, "bytes once unzipped", unzipped, limits.unzipped_bytes(len(data)))
    for at, field in enumerate(source.schema_arrow):
        if pa.types.is_nested(field.type) or source.schema.column(at).length > WIDEST_FIXED_CELL:
            raise Refusal(f"{name}, column {field.name}: it holds lists or objects. Remove it.")
    packed = [
        at
        for at in range(about.num_columns)
        if all(group.column(at).has_dictionary_page for group in groups)
    ]
    return pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=packed)


def read_parquet(name: str, data: bytes) -> Sheet:
    try:
        source = _open(name, data)
        headers = source.schema_arrow.names
        columns = Columns(name, len(headers), limits.unzipped_bytes(len(data)))
        for batch in source.iter_batches(ROWS_AT_ONCE, use_threads=False) if headers else ():
            columns.require_room(sum(map(_unpacked_bytes, batch.columns)))
            columns.add([_cells(values) for values in batch.columns])
    except (pa.ArrowException, OSError):
        raise Refusal(f"{name} is not a Parquet file that we can open: it is damaged.") from None
    return Sheet(
        name=name,
        headers=[tidy_header(header) for header in headers],
        columns=columns.cells(),
        row_numbers=np.arange(columns.rows) + 1,
        how={"format": "Parquet"},
    )
