"""Queries of a few rows whose SQL is built once. For a filing, building it would cost the most."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection
from django.db.models import Model, QuerySet

ROWS_IN_A_STATEMENT, IDS_AT_ONCE = 200, 10_000
_PLANNED: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()  # by connection


def _marks(count: int, mark: str = "%s") -> str:
    return f"({', '.join([mark] * count)})"


def target(model: type[Model], names: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, names))})"


@lru_cache(maxsize=64)
def insertion(model: type[Model], names: tuple[str, ...], rows: int, mark: str = "%s") -> str:
    values = ", ".join([_marks(len(names), mark)] * rows)
    return f"INSERT INTO {target(model, names)} VALUES {values}"


def _rows(sql: str, parameters: Sequence[Any], *, common: bool) -> list[tuple[Any, ...]]:
    """PostgreSQL takes longer to plan these than to run them, so it keeps the `common` plans."""
    with connection.cursor() as cursor:
        if common and connection.vendor == "postgresql":
            planned = _PLANNED.setdefault(connection.connection, {})
            if sql not in planned:
                numbered = sql % tuple(f"${at + 1}" for at in range(len(parameters)))
                cursor.execute(f"PREPARE filing_{len(planned)} AS {numbered}")
                planned[sql] = f"EXECUTE filing_{len(planned)} {_marks(len(parameters))}"
            sql = planned[sql]
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


class Lookup:
    """Some columns of a queryset's rows in which `key` has one of some values."""

    def __init__(self, queryset: QuerySet[Any], key: str, columns: Iterable[str] = ()) -> None:
        self.queryset, self.key = queryset, key
        self.columns = list(dict.fromkeys([key, *columns]))

    @cached_property
    def _query(self) -> tuple[str, tuple[Any, ...]]:
        sql, parameters = self.queryset.order_by().values(*self.columns).query.sql_with_params()
        return f"SELECT * FROM ({sql}) AS found WHERE {self.key} IN ", parameters

    def __call__(self, values: Collection[Any]) -> list[dict[str, Any]]:
        if not values:
            return []
        sql, parameters = self._query
        found = _rows(sql + _marks(len(values)), (*parameters, *values), common=len(values) == 1)
        return [dict(zip(self.columns, row, strict=True)) for row in found]


@cache
def _giving_way(names: tuple[str, ...], key: tuple[str, ...]) -> str:
    quoted = map(connection.ops.quote_name, ["id", *names])
    changes = ", ".join(f"{name} = excluded.{name}" for name in quoted)
    return f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}" if key else ""


def insert(
    model: type[Model], rows: Sequence[Mapping[str, Any]], replacing: tuple[str, ...] = ()
) -> list[int]:
    """The rows' new ids, in order. A stored row with the same `replacing` columns gives way."""
    ids: list[int] = []
    for start in range(0, len(rows), ROWS_IN_A_STATEMENT):
        some, names = rows[start : start + ROWS_IN_A_STATEMENT], tuple(rows[0])
        sql = f"{insertion(model, names, len(some))} {_giving_way(names, replacing)} RETURNING id"
        values = [value for row in some for value in row.values()]
        ids += sorted(own for (own,) in _rows(sql, values, common=len(some) == 1))
    return ids


def update(model: type[Model], rows: Mapping[int, Mapping[str, Any]]) -> None:
    """Give rows new values, by their ids. Those that take the same values share a statement."""
    alike: dict[tuple[tuple[str, Any], ...], list[int]] = defaultdict(list)
    for pk, values in rows.items():
        alike[tuple(values.items())].append(pk)
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for changes, ids in alike.items():
            assignments = ", ".join(f"{quote(name)} = %s" for name, _value in changes)
            for some in in_blocks(ids):
                cursor.execute(
                    f"UPDATE {quote(model._meta.db_table)} SET {assignments} "
                    f"WHERE id IN {_marks(len(some))}",
                    [*(value for _name, value in changes), *some],
                )


def in_blocks(ids: Iterable[int]) -> Iterator[list[int]]:
    """The ids in order, in blocks that stay within SQLite's limit on parameters."""
    listed = sorted(set(ids))
    return (listed[start : start + IDS_AT_ONCE] for start in range(0, len(listed), IDS_AT_ONCE))
