"""Brings the database up to this release's schema, once, however many commands start together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from apps.core.errors import Refusal

_ADVISORY_LOCK = 0x56455249


def known_migrations() -> set[tuple[str, str]]:
    return {
        (app.label, path.stem)
        for app in apps.get_app_configs()
        for path in Path(app.path).glob("migrations/[0-9]*.py")
    }


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])


def ensure_schema() -> None:
    with _alone():
        if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
            Path(connection.settings_dict["NAME"]).touch(mode=0o600)
        applied, known = set(MigrationRecorder(connection).applied_migrations()), known_migrations()
        if any(name[0] in {label for label, _ in known} for name in applied - known):
            raise Refusal("This database was upgraded by a later release of VERITAS. Install that.")
        if known - applied:
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
