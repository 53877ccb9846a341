"""Queries of a few rows whose SQL is built once. For a filing, building it would cost the most."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import pyarrow as pa
from django.db import connection
from django.db.models import Model, QuerySet

from apps.core import bulk

ROWS_IN_A_STATEMENT = 200


class Lookup:
    """A queryset's rows in which the column `by` has one of some values."""

    def __init__(self, queryset: QuerySet[Any], by: str, **columns: pa.DataType) -> None:
        self.queryset, self.by, self.schema = queryset, by, pa.schema(columns.items())

    @cached_property
    def _query(self) -> tuple[str, tuple[Any, ...]]:
        sql, parameters = (
            self.queryset.order_by().values(*self.schema.names).query.sql_with_params()
        )
        return f"SELECT * FROM ({sql}) AS found WHERE {self.by} IN ", parameters

    def _filled(self, values: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
        sql, parameters = self._query
        return f"{sql}({', '.join(['%s'] * len(values))})", (*parameters, *values)

    def table(self, values: Sequence[Any]) -> pa.Table:
        return bulk.fetch(*self._filled(values), self.schema) if values else self._nothing

    def rows(self, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        if not values:
            return []
        with connection.cursor() as cursor:
            cursor.execute(*self._filled(values))
            return list(cursor.fetchall())

    @cached_property
    def _nothing(self) -> pa.Table:
        return self.schema.empty_table()


@cache
def _insertion(model: type[Model], names: tuple[str, ...], rows: int, key: tuple[str, ...]) -> str:
    quote = connection.ops.quote_name
    values = ", ".join([f"({', '.join(['%s'] * len(names))})"] * rows)
    sql = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, names))}) VALUES "
        f"{values}"
    )
    if key:
        changes = ", ".join(f"{name} = excluded.{name}" for name in map(quote, names))
        sql += f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
    return f"{sql} RETURNING id"


def insert(
    model: type[Model], rows: Sequence[Mapping[str, Any]], replacing: tuple[str, ...] = ()
) -> list[int]:
    """The new rows' ids, in order. A stored row with the same `replacing` columns gives way."""
    ids: list[int] = []
    for start in range(0, len(rows), ROWS_IN_A_STATEMENT):
        some = rows[start : start + ROWS_IN_A_STATEMENT]
        with connection.cursor() as cursor:
            cursor.execute(
                _insertion(model, tuple(rows[0]), len(some), replacing),
                [value for row in some for value in row.values()],
            )
            ids += sorted(own for (own,) in cursor.fetchall())
    return ids
