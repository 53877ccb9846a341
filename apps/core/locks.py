"""Transactions that take turns, so that what they checked still holds when they commit.

SQLite runs one writing transaction at a time, so there a transaction is lock enough. PostgreSQL
takes an advisory lock, which ends with the transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from django.db import connection, transaction

_NAMESPACE = 0x56455249


class Lock(IntEnum):
    """Take these before changing any row, and in this order, or two holders could deadlock."""

    DESKS = 1  # what people change on pages: plans, decisions, audits and settings
    REGISTER = 2  # what filings change: taxpayers, declarations and live scores


@contextmanager
def holding(*locks: Lock, shared: bool = False) -> Iterator[None]:
    """A transaction with these locks. Those who share a lock do not wait for each other."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
            with connection.cursor() as cursor:
                for lock in sorted(locks):
                    cursor.execute(f"SELECT {function}({_NAMESPACE}, {lock.value})")
        yield
