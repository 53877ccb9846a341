"""Queries of a few rows whose SQL is built once. For a filing, building it would cost the most."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet

from apps.core.bulk import ROWS_IN_A_STATEMENT, placeholders


class Lookup:
    """A queryset's rows in which the first of some columns has one of some values."""

    def __init__(self, queryset: QuerySet[Any], *columns: str) -> None:
        self.queryset, self.columns = queryset, columns

    @cached_property
    def _query(self) -> tuple[str, tuple[Any, ...]]:
        sql, parameters = self.queryset.order_by().values(*self.columns).query.sql_with_params()
        return f"SELECT * FROM ({sql}) AS found WHERE {self.columns[0]} IN ", parameters

    def __call__(self, values: Collection[Any]) -> list[dict[str, Any]]:
        if not values:
            return []
        sql, parameters = self._query
        with connection.cursor() as cursor:
            cursor.execute(sql + placeholders(1, len(values), "%s"), (*parameters, *values))
            return [dict(zip(self.columns, row, strict=True)) for row in cursor.fetchall()]


@cache
def _insertion(model: type[Model], names: tuple[str, ...], rows: int, key: tuple[str, ...]) -> str:
    quote = connection.ops.quote_name
    values = placeholders(rows, len(names), "%s")
    sql = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, names))}) VALUES "
        f"{values}"
    )
    if key:
        changes = ", ".join(f"{name} = excluded.{name}" for name in map(quote, ["id", *names]))
        sql += f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
    return f"{sql} RETURNING id"


def insert(
    model: type[Model], rows: Sequence[Mapping[str, Any]], replacing: tuple[str, ...] = ()
) -> list[int]:
    """The rows' new ids, in order. A stored row with the same `replacing` columns gives way."""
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
