"""Arrow columns as NumPy arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from veritas_ml.arrays import Array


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
