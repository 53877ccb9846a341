"""Limits each key's requests in a second, across all the web processes of a host.

The counts are in a file, not in Redis, because filing must go on while Redis is down.
"""

import sqlite3
import threading
import time
from typing import Any

from django.conf import settings
from rest_framework.throttling import BaseThrottle

_COUNT = """
    INSERT INTO counts VALUES (?, ?, 1) ON CONFLICT (digest) DO UPDATE SET
        requests = iif(excluded.second BETWEEN second - 1 AND second, requests + 1, 1),
        second = iif(excluded.second = second - 1, second, excluded.second)
    RETURNING requests
"""


class _Counts(threading.local):
    def __init__(self) -> None:
        self.file = sqlite3.connect(settings.HOME / "throttle.db", timeout=30, isolation_level=None)
        self.file.executescript(
            "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS counts (digest TEXT PRIMARY KEY, second INT, requests INT)"
        )


_counts = _Counts()


class KeyThrottle(BaseThrottle):
    def allow_request(self, request: Any, view: Any) -> bool:
        key = request.auth.key
        ((requests,),) = _counts.file.execute(_COUNT, (key.digest, int(time.time()))).fetchall()
        return bool(requests <= key.rate)

    def wait(self) -> float:
        return 1
