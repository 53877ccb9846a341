"""Gives the imports of release 0.1.1 the journals that withdrawing another import replays.

That release did not keep the rows that an import found unchanged, so such imports are marked.
"""

import json
from collections import defaultdict
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from django.db import migrations

DETAILS = ("name", "segment", "activity_code", "sector", "office", "status")
DECLARATIONS = pa.schema(
    {
        "fiscal_year": pa.int64(),
        "version": pa.int64(),
        "filed_on": pa.date32(),
        **dict.fromkeys(DETAILS[:-1], pa.string()),
        "figures": pa.int64(),
        "taxpayer_id": pa.int64(),
    }
)
TAXPAYERS = pa.schema({**dict.fromkeys(DETAILS, pa.string()), "taxpayer_id": pa.int64()})
AMOUNTS = ("recovery", "tax_before", "tax_after", "income_before", "income_after")
OUTCOMES = pa.schema(
    {
        **dict.fromkeys(("first_year", "last_year"), pa.int64()),
        **dict.fromkeys(("opened_on", "closed_on"), pa.date32()),
        **dict.fromkeys(AMOUNTS, pa.int64()),
        "hours": pa.float64(),
        **dict.fromkeys(("case_no", "source"), pa.string()),
        "taxpayer_id": pa.int64(),
    }
)
ROWS_AT_ONCE, CHUNK_BYTES = 50_000, 2 * 1024 * 1024


def _changed_details(edit: Any, offices: dict[int | None, str]) -> dict[str, tuple[str, str]]:
    """Each detail that an import changed on a known taxpayer, before and after."""
    before, after = json.loads(edit.before), json.loads(edit.after)
    for details in (before, after):
        details["office"] = offices.get(details.pop("office_id"), "")
    return {name: (before[name], after[name]) for name in DETAILS if before[name] != after[name]}


def _rows_of(batch: Any, offices: dict[int | None, str], indicators: set[str]) -> Any:
    """The journal's rows. It adds the names of the indicators that it meets to `indicators`."""
    yield from batch.audits.order_by("pk").values(*OUTCOMES.names).iterator()
    kept = ("fiscal_year", "version", "filed_on", "segment", "activity_code", "sector")
    for row in (
        batch.declarations.order_by("pk")
        .values("id", "taxpayer_id", "indicators", *kept)
        .iterator()
    ):
        if row["indicators"] != "{}":
            indicators.update(json.loads(row["indicators"]))
        yield row | {"figures": row["id"]}
    if batch.kind == "taxpayers":
        yield from ({"taxpayer_id": pk} for pk in batch.taxpayers.values_list("pk", flat=True))
    for edit in batch.edits.iterator():
        changed = {
            name: after for name, (_before, after) in _changed_details(edit, offices).items()
        }
        yield changed | {"taxpayer_id": edit.taxpayer_id}


def _write_journal(apps: Any, batch: Any, offices: dict[int | None, str]) -> None:
    schema = {"declarations": DECLARATIONS, "taxpayers": TAXPAYERS, "outcomes": OUTCOMES}[
        batch.kind
    ]
    indicators: set[str] = set()
    rows, stream = _rows_of(batch, offices, indicators), pa.BufferOutputStream()
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        while some := list(islice(rows, ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(some, schema))
    content = stream.getvalue().to_pybytes()
    for position, start in enumerate(range(0, len(content), CHUNK_BYTES)):
        apps.get_model("core", "Chunk").objects.create(
            key=f"journal/{batch.pk}/rows",
            position=position,
            data=content[start : start + CHUNK_BYTES],
        )
    batch.indicators = sorted(indicators)


def _keep_first_details(apps: Any, schema_editor: Any, offices: dict[int | None, str]) -> None:
    """Each taxpayer's details as they were before any import that is still loaded changed them."""
    earlier: dict[int, dict[str, str]] = defaultdict(dict)
    edits = apps.get_model("register", "TaxpayerEdit").objects.filter(batch__state="published")
    for edit in edits.order_by("-batch").iterator():
        changed = _changed_details(edit, offices)
        earlier[edit.taxpayer_id] |= {name: before for name, (before, _after) in changed.items()}
    taxpayers = apps.get_model("register", "Taxpayer").objects.exclude(
        batch__state__in=["loading", "withdrawn"]
    )
    updates = []
    for details in taxpayers.values("pk", *DETAILS).iterator():
        pk, details["office"] = details.pop("pk"), offices[details["office"]]
        updates.append((json.dumps(details | earlier.get(pk, {})), pk))
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE register_taxpayer SET first_details = %s WHERE id = %s", updates)


def _show_taxpayers_that_filed(apps: Any) -> None:
    """A filing that raced a withdrawal got its receipt, and was hidden with its taxpayer."""
    filed = apps.get_model("register", "Declaration").objects.filter(batch=None).values("taxpayer")
    taxpayers = apps.get_model("register", "Taxpayer").objects.filter(pk__in=filed)
    taxpayers.filter(batch__state__in=["loading", "withdrawn"]).update(batch=None)


def write_journals(apps: Any, schema_editor: Any) -> None:
    offices = {None: ""} | dict(apps.get_model("core", "Office").objects.values_list("pk", "name"))
    logged = apps.get_model("core", "Event").objects.filter(
        action__in=["import", "withdraw import"]
    )
    times = {(event.action, event.subject): event.at for event in logged}
    audited = apps.get_model("register", "Audit").objects.values("taxpayer")
    imported, last = set(), 0
    for batch in (
        apps.get_model("register", "Batch").objects.exclude(state="loading").order_by("pk")
    ):
        _write_journal(apps, batch, offices)
        batch.edition = last = batch.pk
        batch.published_at = times.get(("import", f"import {batch.pk}"), batch.created_at)
        batch.summary["unchanged_not_kept"] = batch.summary.get("unchanged", 0)
        if batch.state == "withdrawn":
            batch.withdrawn_at = times.get(
                ("withdraw import", f"import {batch.pk}"), batch.published_at
            )
            batch.misled_models = (
                batch.audits.exists() or batch.declarations.filter(taxpayer__in=audited).exists()
            )
        else:
            imported.update(batch.indicators)
        batch.save()
    apps.get_model("register", "Edition").objects.create(pk=1, number=last)

    filings = (
        apps.get_model("register", "Declaration")
        .objects.filter(batch=None)
        .exclude(indicators="{}")
    )
    filed = {
        name
        for text in filings.values_list("indicators", flat=True).iterator()
        for name in json.loads(text)
    }
    FiledIndicator = apps.get_model("register", "FiledIndicator")
    FiledIndicator.objects.bulk_create(
        FiledIndicator(name=name) for name in sorted(filed - imported)
    )
    _show_taxpayers_that_filed(apps)
    _keep_first_details(apps, schema_editor, offices)


class Migration(migrations.Migration):
    dependencies = [("register", "0002_add_outcomes_and_journals")]

    # Only restore goes backwards, and on an empty database.
    operations = [migrations.RunPython(write_journals, migrations.RunPython.noop)]
