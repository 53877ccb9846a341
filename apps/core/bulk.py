"""Writes an Arrow table to the database, without a model instance for each row."""

import io
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from django.db import connection, transaction
from django.db.models import Model

from apps.core.prepared import ROWS_IN_A_STATEMENT, insertion, target

# SQLite has one writer. Short transactions with a pause between them give filings their turn.
TRANSACTION_ROWS = 4_000
PAUSE_SECONDS = 0.01


def _is_postgresql() -> bool:
    return connection.vendor == "postgresql"


def _values(column: pa.ChunkedArray) -> Any:
    """Each cell as SQLite stores it. NumPy is far quicker than Arrow at making Python values."""
    if pa.types.is_timestamp(column.type):
        return [moment and str(moment) for moment in column.cast(pa.timestamp("us")).to_pylist()]
    if pa.types.is_date(column.type):
        column = column.cast(pa.string())
    if not column.null_count or pa.types.is_string(column.type):
        return column.to_numpy()
    values = column.fill_null(pa.scalar(0).cast(column.type)).to_numpy().astype(object)
    values[column.is_null().to_numpy()] = None
    return values


def _for_copy(column: pa.ChunkedArray) -> Any:
    if not pa.types.is_binary(column.type):
        return column
    return pa.array([rf"\x{data.hex()}" for data in column.to_pylist()])


def prepare_insert(model: type[Model], table: pa.Table) -> Callable[[], None]:
    """Do the conversion now, and return the write, so that no lock is held while converting."""
    table = table.select(
        [name for name in table.column_names if table[name].null_count < len(table)]
    )
    if not len(table):
        return lambda: None
    names = tuple(table.column_names)
    if _is_postgresql():
        buffer = io.BytesIO()
        table = pa.table(list(map(_for_copy, table.columns)), table.column_names)
        pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(include_header=False))
        buffer.seek(0)
    else:
        cells = np.empty((len(table), table.num_columns), dtype=object)
        for at, column in enumerate(table.columns):
            cells[:, at] = _values(column)
        blocks = np.split(cells, range(ROWS_IN_A_STATEMENT, len(cells), ROWS_IN_A_STATEMENT))
        statements = [
            (insertion(model, names, len(own), "?"), own.ravel().tolist()) for own in blocks
        ]

    def write() -> None:
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if _is_postgresql():
                cursor.copy_expert(f"COPY {target(model, names)} FROM STDIN (FORMAT csv)", buffer)
            else:
                for statement in statements:
                    connection.connection.execute(*statement)

    return write


def insert_in_turns(model: type[Model], table: pa.Table) -> Iterator[int]:
    """Insert in short transactions, yielding the number of rows written after each."""
    step = TRANSACTION_ROWS * (5 if _is_postgresql() else 1)
    released = 0.0
    for start in range(0, len(table), step):
        write = prepare_insert(model, table.slice(start, step))
        if not _is_postgresql():
            time.sleep(max(0.0, released + PAUSE_SECONDS - time.monotonic()))
        with transaction.atomic():
            write()
        released = time.monotonic()
        yield min(start + step, len(table))


def analyse(model: type[Model], *columns: str) -> None:
    """Until PostgreSQL samples a table again, it takes a new value in it for a rare one."""
    if _is_postgresql():
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {target(model, columns)}")
