"""Places the filings of release 0.1.1 among its imports, so that a withdrawal can replay them."""

import json
from itertools import takewhile
from typing import Any

from django.db import migrations
from django.db.models import Exists, Min, OuterRef

GIVEN = ("version", "filed_on", "segment", "activity_code", "sector")


def _edition(filing: dict[str, Any], imports: list[Any]) -> int:
    """The last import before it. Versions count in the order of their ids, so those decide first."""
    earlier = takewhile(lambda batch: (batch.first_version or 0) <= filing["declaration"], imports)
    return max(
        (
            batch.edition
            for batch in earlier
            if batch.first_version or batch.published_at <= filing["received_at"]
        ),
        default=0,
    )


def place_filings(apps: Any, schema_editor: Any) -> None:
    Screening = apps.get_model("scoring", "Screening")
    batches = apps.get_model("register", "Batch").objects.exclude(state="loading")
    imports = list(batches.annotate(first_version=Min("declarations__pk")).order_by("pk"))
    later = Screening.objects.filter(
        taxpayer=OuterRef("taxpayer"), declaration__gt=OuterRef("declaration")
    )
    filings = Screening.objects.values(
        *("pk", "declaration", "received_at", "taxpayer__name"),
        *(f"declaration__{name}" for name in GIVEN),
        has_later=Exists(later),
    )
    updates = []
    for filing in filings.iterator():
        given = {name: value for name in GIVEN if (value := filing[f"declaration__{name}"])}
        given["turn"] = filing["declaration"]
        # Nothing says which filing renamed a taxpayer, so its last one stands for that.
        if not filing["has_later"]:
            given["name"] = filing["taxpayer__name"]
        updates.append((_edition(filing, imports), json.dumps(given, default=str), filing["pk"]))
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE scoring_screening SET edition = %s, given = %s WHERE id = %s", updates
        )


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0003_screening_cause_and_edition"),
        ("register", "0003_write_journals"),
    ]

    # Only restore goes backwards, and on an empty database.
    operations = [migrations.RunPython(place_filings, migrations.RunPython.noop)]
