"""Reads a query's rows into an Arrow table, without a model instance for each."""

import io
import threading
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.csv
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

FETCH_ROWS = 20_000

# The sqlite3 module gives up the interpreter at every row. Two threads doing so at once spend
# most of their time handing it back and forth.
_ROW_BY_ROW = threading.Lock()


def read(queryset: QuerySet[Any, Any], **columns: pa.DataType) -> pa.Table:
    """The named fields or annotations, with the given types, in no particular order."""
    schema = pa.schema(columns.items())
    try:
        sql, parameters = queryset.order_by().values_list(*columns).query.sql_with_params()
    except EmptyResultSet:
        return schema.empty_table()
    reading = _copied if connection.vendor == "postgresql" else row_by_row
    return reading(sql, parameters, schema)


def row_by_row(sql: str, parameters: Sequence[Any], schema: pa.Schema) -> pa.Table:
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


def _copied(sql: str, parameters: Sequence[Any], schema: pa.Schema) -> pa.Table:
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
