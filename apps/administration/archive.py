"""A backup: one zip of every table as Parquet, which SQLite and PostgreSQL both write and read."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet
from django.apps import apps as installed
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils import timezone

from apps.core import bulk, fetching
from apps.core.errors import Refusal
from apps.core.models import Chunk
from apps.core.schema import ensure_schema, known_migrations

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ROWS_AT_ONCE, CHUNKS_AT_ONCE = 50_000, 16
# What a new install's own commands may have written. Any other row is somebody's data.
REPLACEABLE = {
    *("core_policy", "core_loginfailure", "register_edition", "scoring_schedule", "jobs_job")
}
_TYPES = {
    **dict.fromkeys(("CharField", "TextField", "JSONField"), pa.string()),
    "BooleanField": pa.bool_(),
    "FloatField": pa.float64(),
    "DateField": pa.date32(),
    "DateTimeField": pa.timestamp("us", "UTC"),
    "BinaryField": pa.binary(),
}


def _ours() -> set[str]:
    return {app.label for app in installed.get_app_configs() if app.name.startswith("apps.")}


def _tables(registry: Any) -> dict[str, type[Model]]:
    models = (model for model in registry.get_models() if model._meta.app_label in _ours())
    return {model._meta.db_table: model for model in models}


@contextmanager
def _snapshot() -> Iterator[None]:
    """One view of the database, which holds up no writer. `atomic` would take SQLite's lock."""
    level = " ISOLATION LEVEL REPEATABLE READ" * (connection.vendor == "postgresql")
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{level}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(model: type[Model], stream: IO[bytes]) -> int:
    fields = model._meta.concrete_fields
    schema = pa.schema(
        (own.attname, _TYPES.get(own.get_internal_type(), pa.int64())) for own in fields
    )
    step, rows, last = CHUNKS_AT_ONCE if model is Chunk else ROWS_AT_ONCE, 0, 0
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        while True:
            some = model._default_manager.filter(pk__gt=last).order_by("pk")[:step]
            table = fetching.row_by_row(
                *some.values_list(*schema.names).query.sql_with_params(), schema
            )
            if not len(table):
                return rows
            writer.write_table(table)
            rows, last = rows + len(table), table["id"][-1].as_py()


def back_up(stream: IO[bytes]) -> dict[str, int]:
    """Returns each table's rows."""
    counts = {}
    with zipfile.ZipFile(stream, "w") as archive, _snapshot():
        for name, model in _tables(installed).items():
            with archive.open(f"{name}.parquet", "w", force_zip64=True) as member:
                counts[name] = _write_table(model, member)
        manifest = {
            "format": FORMAT_VERSION,
            "release": version("veritas"),
            "made_at": timezone.now().isoformat(),
            "migrations": sorted(own for own in known_migrations() if own[0] in _ours()),
            "rows": counts,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return counts


def held_data() -> str | None:
    """Some kind of record that this install holds; None if it is new."""
    for name, model in _tables(installed).items():
        if name not in REPLACEABLE and model._default_manager.exists():
            return str(model._meta.verbose_name_plural)
    return None


def _schema_of(manifest: dict[str, Any]) -> dict[str, type[Model]]:
    """Take the empty database back to the backup's schema, and return the tables of that."""
    migrations = [tuple(own) for own in manifest["migrations"]]
    if manifest["format"] > FORMAT_VERSION or not known_migrations().issuperset(migrations):
        raise Refusal(
            f"This backup is from release {manifest['release']}. Install that, or a later one."
        )
    newest, executor = dict(sorted(migrations)), MigrationExecutor(connection)
    migrated = sorted(_ours() & executor.loader.migrated_apps)
    executor.migrate([(app, newest.get(app)) for app in migrated])
    return _tables(executor.loader.project_state(list(newest.items())).apps)


def _load(archive: zipfile.ZipFile, tables: dict[str, type[Model]]) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        for name in sorted(REPLACEABLE & tables.keys()):
            cursor.execute(f"DELETE FROM {name}")
        for name, model in tables.items():
            with archive.open(f"{name}.parquet") as member:
                source = pyarrow.parquet.ParquetFile(member)
                for group in range(source.num_row_groups):
                    bulk.prepare_insert(model, source.read_row_group(group))()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def restore(stream: IO[bytes]) -> dict[str, int]:
    """All of it or nothing. An earlier release's backup is then migrated. Returns the rows."""
    if held := held_data():
        raise Refusal(
            f"This install already holds data ({held}), and restore never overwrites any. Use a "
            "new VERITAS_HOME, or an empty database."
        )
    try:
        archive = zipfile.ZipFile(stream)
        manifest = json.loads(archive.read(MANIFEST))
        if archive.testzip() or not {"format", "migrations", "rows"} <= set(manifest):
            raise zipfile.BadZipFile
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
        raise Refusal("This file is not a VERITAS backup, or it is damaged.") from None
    try:
        _load(archive, _schema_of(manifest))
    finally:
        ensure_schema()
    return dict(manifest["rows"])
