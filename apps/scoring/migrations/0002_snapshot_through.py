from typing import Any

from django.db import migrations, models


def read_from_keys(apps: Any, schema_editor: Any) -> None:
    """Release 0.1.0 ended a snapshot's key with the last score that it holds."""
    for sheet in apps.get_model("scoring", "Sheet").objects.exclude(snapshot=""):
        sheet.snapshot_through = int(sheet.snapshot.rpartition("/")[2])
        sheet.save()


class Migration(migrations.Migration):
    dependencies = [("scoring", "0001_initial")]

    operations = [
        migrations.AddField("sheet", "snapshot_through", models.BigIntegerField(default=0)),
        # Only restore goes backwards, and on an empty database.
        migrations.RunPython(read_from_keys, migrations.RunPython.noop),
    ]
