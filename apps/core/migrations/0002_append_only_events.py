from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER core_event_no_{action.lower()} BEFORE {action} ON core_event "
        "BEGIN SELECT RAISE(ABORT, 'The event log is append-only'); END"
        for action in ("UPDATE", "DELETE")
    ],
    "postgresql": [
        "CREATE FUNCTION core_event_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'The event log is append-only'; END $$",
        "CREATE TRIGGER core_event_append_only BEFORE UPDATE OR DELETE ON core_event "
        "FOR EACH ROW EXECUTE FUNCTION core_event_refuse()",
    ],
}


def add_triggers(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop_triggers(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("DROP FUNCTION core_event_refuse CASCADE")
    else:
        for action in ("update", "delete"):
            schema_editor.execute(f"DROP TRIGGER core_event_no_{action}")


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]
    operations = [migrations.RunPython(add_triggers, drop_triggers)]
