"""Deletes many rows without holding the database for long."""

import time
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from apps.core.locks import Lock, holding

ROWS_AT_ONCE = 20_000


def delete_in_turns(queryset: QuerySet[Any], *needed: Lock) -> None:
    """Plain DELETEs: the caller has already removed whatever points at these rows."""
    table = connection.ops.quote_name(queryset.model._meta.db_table)
    some, parameters = queryset.order_by().values("pk")[:ROWS_AT_ONCE].query.sql_with_params()
    while True:
        with holding(*needed), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {table} WHERE id IN ({some})", parameters)
            if cursor.rowcount < ROWS_AT_ONCE:
                return
        time.sleep(0.01)
