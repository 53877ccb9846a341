"""Throw-away databases, and copies of them to start each test from."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2


def _disconnect():
    from django.db import connections

    connections.close_all()


class Database:
    def __init__(self, home, server=None):
        self.file, self.server = Path(home) / "veritas.sqlite3", server
        self.name = f"veritas_test_{secrets.token_hex(4)}"
        self.url = urlsplit(server)._replace(path=f"/{self.name}").geturl() if server else ""
        self.copies = []

    def _sql(self, *statements):
        with closing(psycopg2.connect(self.server)) as connection:
            connection.autocommit = True
            for statement in statements:
                connection.cursor().execute(statement)

    def _copy(self, source, target):
        _disconnect()
        if self.server:
            source, target = self.name + source, self.name + target
            self._sql(
                f"DROP DATABASE IF EXISTS {target} WITH (FORCE)",
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = "
                f"'{source}'",
                f"CREATE DATABASE {target} TEMPLATE {source}",
            )
            return
        with (
            closing(sqlite3.connect(f"{self.file}{source}")) as original,
            closing(sqlite3.connect(f"{self.file}{target}", timeout=30)) as copy,
        ):
            original.backup(copy)

    def create(self):
        if self.server:
            self._sql(f"CREATE DATABASE {self.name}")

    def save(self, label):
        self.copies.append(f"_{label}")
        self._copy("", f"_{label}")

    def restore(self, label):
        self._copy(f"_{label}", "")

    def drop(self):
        _disconnect()
        if self.server:
            names = [self.name + ending for ending in ["", *self.copies]]
            self._sql(*(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)" for name in names))
