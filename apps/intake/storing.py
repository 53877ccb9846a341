"""Writes a checked load: out of sight in short transactions, then published in one."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import IntegrityError

from apps.core import bulk, events, fetching
from apps.core.columns import filled, numbers, whole
from apps.core.deleting import delete_in_turns
from apps.intake.edits import apply_edits, as_stored, edits_of, overtaken
from apps.intake.load import Load
from apps.intake.verdicts import figures_of
from apps.jobs.run import Run
from apps.planning.progress import follow_audits
from apps.register.models import Audit, Batch, Change, Declaration, Taxpayer, TaxpayerEdit
from apps.register.reader import DECLARATION_COLUMNS, keys_of
from apps.scoring.models import Sheet
from veritas_ml.arrays import Array


def _with_batch(table: pa.Table, batch: Batch) -> pa.Table:
    return table.append_column("batch_id", pa.repeat(batch.pk, len(table)))


def _insert_taxpayers(run: Run, load: Load, batch: Batch) -> Array:
    """Every taxpayer's id, once the new ones are stored."""
    ids = load.known.id.copy()
    while len(new := np.flatnonzero(load.touched & (ids < 0))):
        table = _with_batch(as_stored(load.known, new, load.known.updated), batch)
        clash = None
        try:
            for _ in bulk.insert_in_turns(Taxpayer, table):
                run.progress(0.5, "Storing taxpayers")
        except IntegrityError as error:  # the portal has just filed for one of them
            clash = error
        stored = Taxpayer.objects.filter(pk__gt=load.known.id.max())
        found = fetching.read(
            Taxpayer.objects.all() if clash else stored, id=pa.int64(), tin=pa.string()
        )
        own = found["id"].take(pc.index_in(table["tin"], whole(found["tin"])))
        if clash and not filled(own).any():
            raise clash
        ids[new] = numbers(own.fill_null(-1))
    return ids


def _drop_twins(run: Run, batch: Batch) -> None:
    """Remove the batch's copy of each declaration that the portal has filed since the check."""
    filed = Declaration.objects.filter(batch=None, screening__received_at__gte=run.job.started_at)
    theirs = fetching.read(filed, **DECLARATION_COLUMNS)
    if len(theirs):
        rivals = batch.declarations.filter(taxpayer__in=filed.values("taxpayer"))
        ours = fetching.read(rivals, **DECLARATION_COLUMNS)
        stored = set(zip(keys_of(theirs).tolist(), figures_of(theirs), strict=True))
        for pk, *own in zip(
            ours["id"].to_pylist(), keys_of(ours).tolist(), figures_of(ours), strict=True
        ):
            if tuple(own) in stored:
                delete_in_turns(Declaration.objects.filter(pk=pk))


def discard_unfinished() -> None:
    """Remove what interrupted imports left. Only one import runs at a time, so none is at work."""
    for batch in Batch.objects.filter(state=Batch.State.LOADING):
        for related in (batch.declarations, batch.audits, batch.edits, batch.taxpayers):
            delete_in_turns(related.all())
        batch.delete()


def store(run: Run, load: Load, name: str) -> Batch:
    """The batch's summary is the job's result."""
    batch = Batch.objects.create(
        kind=load.kind, name=name[:500], summary=run.result, created_by=run.user
    )
    known, edits = load.known, edits_of(load)
    ids = _insert_taxpayers(run, load, batch)
    edits += overtaken(load, ids)
    if len(load.records):
        records = _with_batch(
            load.records.append_column("taxpayer_id", pa.array(ids[load.owner])), batch
        )
        for done in bulk.insert_in_turns(
            Declaration if load.kind == "declarations" else Audit, records
        ):
            run.progress(0.55 + 0.4 * done / len(records), f"Storing {load.kind}")
    history = [
        {"taxpayer_id": pk, "before": json.dumps(before), "after": json.dumps(after)}
        for pk, before, after in edits
    ]
    for _ in bulk.insert_in_turns(TaxpayerEdit, _with_batch(pa.Table.from_pylist(history), batch)):
        run.progress(0.95, "Storing taxpayers")
    if Sheet.objects.live().exists() and not run.job.foreground:
        run.then("score")
    with run.publishing():
        apply_edits((pk, after) for pk, _, after in edits)
        _drop_twins(run, batch)
        if np.any(load.touched & (known.id >= 0) & ~known.visible):
            withdrawn = Taxpayer.objects.filter(batch__state=Batch.State.WITHDRAWN)
            withdrawn.filter(pk__in=batch.edits.values("taxpayer")).update(batch=batch)
        Batch.objects.filter(pk=batch.pk).update(state=Batch.State.PUBLISHED)
        Change.objects.create(batch=batch)
        if load.kind == "outcomes":
            follow_audits(taxpayer__in=batch.audits.values("taxpayer"))
        events.record(run.user, "import", f"import {batch.pk}", f"{load.kind}: {name}")
        run.result["batch"] = batch.pk
    return batch
