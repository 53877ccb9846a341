"""The scoring job. Readers see one model set's complete scores before it, during it and after."""

from collections import Counter
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from apps.core import bulk, events, fetching, files
from apps.core.columns import numbers
from apps.core.deleting import delete_in_turns
from apps.core.locks import Lock, holding
from apps.core.models import Policy
from apps.jobs.parts import one_blas_thread, run_parts
from apps.jobs.run import Run
from apps.register import model_inputs, reader
from apps.register.models import Change, Taxpayer
from apps.scoring.amendments import ranked_rows
from apps.scoring.ledger import (
    MOST_RECENT,
    columns_of,
    get_table,
    packed,
    recent_scores,
    take_snapshot,
)
from apps.scoring.loading import active_set, models_of
from apps.scoring.models import ModelSet, Score, Sheet
from apps.scoring.sheet_rows import score_columns, score_table

FIRMS_IN_A_PART = 10_000
RETIRED_SHEETS_STAY = timedelta(minutes=5)


def _scored(sheet: Sheet, policy: Policy, **firms: Any) -> tuple[pa.Table, dict[str, int]]:
    register = model_inputs.read_register(policy, **firms)
    models = models_of(sheet.model_set)
    rows = ranked_rows(register, models)
    table = score_table(score_columns(models, rows, register.audits, policy), sheet.pk)
    uncovered = int(np.sum(~rows.covered))
    return table, {
        "scored": len(table),
        "not_covered": uncovered,
        "no_model": len(rows) - len(table) - uncovered,
    }


def score_part(run: Run, sheet: int, first: int, last: int) -> None:
    firms = {"taxpayer_id__gte": first, "taxpayer_id__lte": last}
    table, counts = _scored(Sheet.objects.get(pk=sheet), Policy.current(), **firms)
    run.keep(packed(columns_of(table)))
    run.result["counts"] = counts
    if run.job.attempt > 1:
        delete_in_turns(Score.objects.filter(sheet=sheet, **firms))
    for done in bulk.insert_in_turns(Score, table):
        run.progress(done / len(table), "")


def _forget(changes: list[Change]) -> None:
    for start in range(0, len(changes), 10_000):
        Change.objects.filter(
            pk__in=[change.pk for change in changes[start : start + 10_000]]
        ).delete()


def _update_live_sheet(run: Run, changes: list[Change]) -> None:
    sheet = Sheet.objects.live().get()
    own = reader.of_firms(change.taxpayer_id or 0 for change in changes)
    table, counts = _scored(sheet, Policy.current(), **own)
    write, before = bulk.prepare_insert(Score, table), Score.objects.filter(sheet=sheet, **own)
    had = reader.keys_of(fetching.read(before, taxpayer_id=pa.int64(), fiscal_year=pa.int64()))
    with holding(Lock.REGISTER), run.holding():  # filings write these rows too
        before.delete()
        write()
    # Readers see what was added since the snapshot, but not what has gone.
    if not np.isin(had, reader.keys_of(table)).all() or recent_scores(sheet).count() > MOST_RECENT:
        snapshot = take_snapshot(sheet)
        with run.holding():
            Sheet.objects.filter(pk=sheet.pk).update(**snapshot)
        # A reader may still be opening the last one.
        files.remove(f"sheet/{sheet.pk}/", keeping=(snapshot["snapshot"], sheet.snapshot))
    _forget(changes)
    run.result.update({name: run.result[name] + count for name, count in counts.items()})


@one_blas_thread()
def _build_sheet(run: Run, model_set: ModelSet, changes: list[Change], *, promoting: bool) -> None:
    sheet = Sheet.objects.create(model_set=model_set)
    ids = np.sort(numbers(fetching.read(Taxpayer.objects.published(), id=pa.int64())["id"]))
    blocks = np.array_split(ids, max(-(-len(ids) // FIRMS_IN_A_PART), settings.THREADS))
    parts = [
        {"sheet": sheet.pk, "first": int(own[0]), "last": int(own[-1])}
        for own in blocks
        if len(own)
    ]
    totals: Counter[str] = Counter(scored=0, not_covered=0, no_model=0)
    results = run_parts(run, "score_part", parts, "Scoring the register", (0.05, 0.95))
    for result in results:
        totals.update(result["counts"])
    bulk.analyse(Score, "sheet_id", "taxpayer_id")  # or every list would walk the new sheet
    snapshot = take_snapshot(sheet, [get_table(result["key"]) for result in results])
    with run.publishing():
        now = timezone.now()
        Sheet.objects.live().update(state=Sheet.State.RETIRED, changed_at=now)
        Sheet.objects.filter(pk=sheet.pk).update(state=Sheet.State.LIVE, changed_at=now, **snapshot)
        _forget(changes)
        if promoting:
            ModelSet.objects.filter(pk=model_set.pk).update(activated_at=now)
            events.record(run.user, "promote", f"model set {model_set.pk}")
        run.result.update(totals)


def discard_sheets(*, unfinished: bool = False) -> None:
    """Only a scoring job, which runs alone, may ask for the unfinished ones too."""
    old = Q(state=Sheet.State.RETIRED, changed_at__lt=timezone.now() - RETIRED_SHEETS_STAY)
    for sheet in Sheet.objects.filter(old | Q(state=Sheet.State.BUILDING) if unfinished else old):
        delete_in_turns(Score.objects.filter(sheet=sheet))
        files.remove(f"sheet/{sheet.pk}/")
        sheet.delete()


def score(run: Run, model_set: int | None = None) -> None:
    """Score what has changed or, given a model set, score everything with it and make it active."""
    chosen = ModelSet.objects.get(pk=model_set) if model_set else active_set()
    models_of(chosen)
    run.result.update(model_set=chosen.pk, scored=0, not_covered=0, no_model=0)
    discard_sheets(unfinished=True)
    # Listed before anything is read: a change made from now on stays for the next run.
    changes = list(Change.objects.all())
    if model_set or any(change.taxpayer_id is None for change in changes):
        _build_sheet(run, chosen, changes, promoting=bool(model_set))
        return
    for start in range(0, len(changes), Change.MOST_TAXPAYERS):
        run.progress(start / len(changes), "Scoring what has changed")
        _update_live_sheet(run, changes[start : start + Change.MOST_TAXPAYERS])
