"""What an import changes on taxpayers. Each change is kept, so that it can be undone."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from django.db import connection

from apps.core.models import Office
from apps.intake.known import DETAILS, Known
from apps.intake.load import Load
from apps.register.models import Batch, Taxpayer, TaxpayerEdit
from veritas_ml.arrays import Array

TAXPAYER_FIELDS = [f"{name}_id" if name == "office" else name for name in DETAILS]
# A taxpayer's id, and its fields before and after.
Edit = tuple[int, dict[str, Any], dict[str, Any]]


def office_ids(names: Iterable[str]) -> dict[str, int | None]:
    """Each name's office, whatever its case. Unknown offices are created."""
    wanted = sorted(set(names) - {""})
    stored = dict(Office.objects.values_list("name", "pk")) if wanted else {}
    return {"": None} | {name: stored.get(name) or Office.named(name)[0].pk for name in wanted}


def as_stored(known: Known, positions: Array, details: dict[str, Array]) -> pa.Table:
    offices = details["office"][positions].tolist()
    ids = office_ids(offices)
    columns = {
        name: pa.array(details[name][positions], pa.string())
        for name in DETAILS
        if name != "office"
    }
    return pa.table(
        {
            "tin": known.tins.take(positions),
            "office_id": pa.array(map(ids.get, offices), pa.int64()),
            **columns,
        }
    )


def edits_of(load: Load) -> list[Edit]:
    known = load.known
    positions = np.flatnonzero(load.touched & (known.id >= 0) & (known.changed | ~known.visible))
    if not len(positions):
        return []
    before, after = (
        as_stored(known, positions, details).select(TAXPAYER_FIELDS).to_pylist()
        for details in (known.details, known.updated)
    )
    return list(zip(known.id[positions].tolist(), before, after, strict=True))


def apply_edits(changes: Iterable[tuple[int, dict[str, Any]]]) -> None:
    assignments = ", ".join(f"{name} = %s" for name in TAXPAYER_FIELDS)
    if rows := [[*(fields[name] for name in TAXPAYER_FIELDS), pk] for pk, fields in changes]:
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {Taxpayer._meta.db_table} SET {assignments} WHERE id = %s", rows
            )


def overtaken(load: Load, ids: Array) -> list[Edit]:
    """The import's details for the new taxpayers that a filing created while it was running."""
    new = np.flatnonzero(load.touched & (load.known.id < 0))
    since = Taxpayer.objects.filter(pk__gt=load.known.id.max(), batch=None)
    filed = {row.pop("pk"): row for row in since.values("pk", *TAXPAYER_FIELDS)}
    new = new[np.isin(ids[new], list(filed))]
    details = as_stored(load.known, new, load.known.updated).select(TAXPAYER_FIELDS)
    return [
        (pk, filed[pk], filed[pk] | {name: value for name, value in own.items() if value})
        for pk, own in zip(ids[new].tolist(), details.to_pylist(), strict=True)
    ]


def undo_edits(batch: Batch) -> None:
    """Change back each detail that still has the value this import gave it.

    Where a later import changed it again, that import now starts from the earlier value, so
    withdrawing it too does not bring this one's value back.
    """
    edited = batch.edits.values("taxpayer")
    current = {
        row.pop("pk"): row
        for row in Taxpayer.objects.filter(pk__in=edited).values("pk", *TAXPAYER_FIELDS)
    }
    later = defaultdict(list)
    following = TaxpayerEdit.objects.filter(
        taxpayer__in=edited, batch__gt=batch, batch__state=Batch.State.PUBLISHED
    )
    for edit in following.order_by("batch"):
        later[edit.taxpayer_id].append(edit)
    for edit in batch.edits.all():
        before, after = json.loads(edit.before), json.loads(edit.after)
        pending = {name for name in TAXPAYER_FIELDS if before[name] != after[name]}
        for newer in later[edit.taxpayer_id]:
            was, became = json.loads(newer.before), json.loads(newer.after)
            overwritten = {name for name in pending if was[name] != became[name]}
            newer.before = json.dumps(was | {name: before[name] for name in overwritten})
            newer.save(update_fields=["before"])
            pending -= overwritten
        own = current[edit.taxpayer_id]
        own.update({name: before[name] for name in pending if own[name] == after[name]})
    apply_edits(current.items())
