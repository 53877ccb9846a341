"""Moves many rows between the database and Arrow tables, without a model instance for each."""

import io
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Model, QuerySet

# SQLite has one writer. Short transactions with a pause between them give filings their turn.
TRANSACTION_ROWS = 4_000
PAUSE_SECONDS = 0.01
FETCH_ROWS, ROWS_IN_A_STATEMENT = 20_000, 200
# The sqlite3 module gives up the interpreter at every row. Two threads doing so at once spend
# most of their time handing it back and forth.
_ROW_BY_ROW = threading.Lock()


def read(queryset: QuerySet[Any, Any], **columns: pa.DataType) -> pa.Table:
    """The named fields or annotations, with the given types."""
    schema = pa.schema(columns.items())
    try:
        sql, parameters = queryset.values_list(*columns).query.sql_with_params()
    except EmptyResultSet:
        return schema.empty_table()
    return (
        _copy_out(sql, parameters, schema) if _is_postgresql() else fetch(sql, parameters, schema)
    )


def fetch(sql: str, parameters: Sequence[Any], schema: pa.Schema) -> pa.Table:
    row_type = pa.struct(schema)
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        batches = []
        while True:
            with _ROW_BY_ROW:
                if not (rows := cursor.fetchmany(FETCH_ROWS)):
                    break
                batches.append(pa.RecordBatch.from_struct_array(pa.array(rows, row_type)))
    return pa.Table.from_batches(batches, schema)


def _is_postgresql() -> bool:
    return connection.vendor == "postgresql"


def _copy_out(sql: str, parameters: Sequence[Any], schema: pa.Schema) -> pa.Table:
    buffer = io.BytesIO()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        query = cursor.mogrify(sql, parameters).decode()
        cursor.copy_expert(f"COPY ({query}) TO STDOUT (FORMAT csv)", buffer)
    if not buffer.tell():
        return schema.empty_table()
    return pyarrow.csv.read_csv(
        pa.py_buffer(buffer.getbuffer()),
        pyarrow.csv.ReadOptions(column_names=schema.names),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )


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


def placeholders(rows: int, columns: int, mark: str) -> str:
    return ", ".join([f"({', '.join([mark] * columns)})"] * rows)


def prepare_insert(model: type[Model], table: pa.Table) -> Callable[[], None]:
    """Do the conversion now, and return the write, so that no lock is held while converting."""
    table = table.select(
        [name for name in table.column_names if table[name].null_count < len(table)]
    )
    if not len(table):
        return lambda: None
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, table.column_names))})"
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
            (placeholders(len(own), table.num_columns, "?"), own.ravel().tolist()) for own in blocks
        ]

    def write() -> None:
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if _is_postgresql():
                cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", buffer)
            else:
                for marks, values in statements:
                    connection.connection.execute(f"INSERT INTO {target} VALUES {marks}", values)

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
