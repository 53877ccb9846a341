"""Arrow columns as NumPy arrays."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings

from veritas_ml.arrays import Array
from veritas_ml.lean import without

K = TypeVar("K")
V = TypeVar("V")
R = TypeVar("R")
_FIRST_DAY = date(1970, 1, 1).toordinal()
_TEXT, _DATE, _INTEGER = pa.string().id, pa.date32().id, pa.int64().id

# Arrow looks for pandas once, when it makes its first array. Loading it would add a quarter of a
# second to every command.
with without("pandas"):
    pa.array([])


def numbers(column: Any) -> Array:
    """Integers stay integers unless some are null, which become NaN."""
    return np.asarray(column.to_numpy(zero_copy_only=False))


def floats(column: Any) -> Array:
    return numbers(column).astype(np.float64, copy=False)


def days(column: Any) -> Array:
    return floats(column.cast(pa.int32()))


def texts(column: Any) -> Array:
    return numbers(column.fill_null("") if column.null_count else column)


def filled(column: Any) -> Array:
    return numbers(column.is_valid()) if column.null_count else np.ones(len(column), dtype=bool)


def whole(column: Any) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def arrays_of(table: pa.Table) -> dict[str, Array]:
    """Every column, with dates as day numbers."""
    readers = {pa.string(): texts, pa.date32(): days}
    return {
        field.name: readers.get(field.type, numbers)(table[field.name]) for field in table.schema
    }


def day_number(day: date | None) -> int | None:
    return day.toordinal() - _FIRST_DAY if day else None


def arrays_of_rows(
    rows: Sequence[Mapping[str, Any]], types: Mapping[str, pa.DataType]
) -> dict[str, Array]:
    """What `arrays_of` would give for a table of these rows. For a few rows it is far quicker."""
    arrays = {}
    for name, kind in types.items():
        values = [row[name] for row in rows]
        if kind.id == _DATE:
            arrays[name] = np.array(list(map(day_number, values)), dtype=float)
        else:
            whole_numbers = kind.id == _INTEGER and None not in values
            arrays[name] = np.array(
                values, object if kind.id == _TEXT else np.int64 if whole_numbers else float
            )
    return arrays


def among(column: Any, *values: str) -> Array:
    """Which cells of a text column, plain or encoded, hold one of these values."""
    return numbers(pc.is_in(column, pa.array(values, pa.string())))


def bytes_of(text: pa.Array) -> Array:
    """All the bytes that a text column holds, to rule out at a glance what no cell has."""
    return np.frombuffer(text.buffers()[2] or b"", dtype=np.uint8)


def side_by_side(function: Callable[[V], R], columns: Mapping[K, V]) -> dict[K, R]:
    """Apply a function to each column. Arrow frees the interpreter, so threads do run together."""
    with ThreadPoolExecutor(settings.THREADS) as pool:
        return dict(zip(columns, pool.map(function, columns.values()), strict=True))
