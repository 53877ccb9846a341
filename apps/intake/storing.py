"""Writes a checked import: out of sight in short transactions, then published in one.

Filings and typed outcomes go on meanwhile. At publishing, the rows of the taxpayers that they
touched are checked again, so the result is that of an import that came just after them.
"""

import time
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Max
from django.utils.translation import gettext as _

from apps.core import bulk, events, fetching, files, prepared
from apps.core.columns import numbers, whole
from apps.core.deleting import delete_in_turns
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.intake import fields, outcomes, problems
from apps.intake.details import change_details, office_ids, remove_unused_offices
from apps.intake.faults import Faults
from apps.intake.known import DETAILS, each_details
from apps.intake.load import Load
from apps.intake.models import Pull, Source
from apps.intake.review import Review
from apps.jobs.run import Run
from apps.planning.progress import follow_audits
from apps.register import audits, journal
from apps.register.models import Audit, Batch, Change, Declaration, Edition, Outcome, Taxpayer
from apps.register.outcomes import Entry
from apps.scoring.models import Screening, Sheet
from veritas_ml.arrays import Array

LISTED_PROBLEMS = 1_000


@dataclass(frozen=True)
class Mark:
    """The ids of the last taxpayer, filing and outcome at some moment."""

    taxpayer: int
    filing: int
    outcome: int

    @classmethod
    def now(cls) -> Self:
        # With the locks held, no row with a lower id is still on its way.
        with holding(Lock.DESKS, Lock.REGISTER):
            models = (Taxpayer, Screening, Outcome)
            return cls(
                *(model.objects.aggregate(pk=Max("pk", default=0))["pk"] for model in models)
            )

    def taxpayers_since(self) -> dict[int, str]:
        """The ids and tax numbers of those that have filed, or had an outcome typed in."""
        since = (
            Screening.objects.filter(pk__gt=self.filing),
            Outcome.objects.filter(pk__gt=self.outcome),
        )
        return dict(
            pair for rows in since for pair in rows.values_list("taxpayer", "taxpayer__tin")
        )


def report_problems(run: Run, checked: Review, *, skip_invalid: bool) -> None:
    """Put the bad rows in the job's result, and refuse the import unless they are to be skipped."""
    described, bad = problems.describe(checked.extracts, checked.faults), len(checked.faults.rows)
    run.result.update(rejected=bad, problems=list(islice(described, LISTED_PROBLEMS)), rejects=[])
    run.result["more_problems"] = next(described, None) is not None
    for position, (sheet, content) in enumerate(problems.rejects(checked.extracts, checked.faults)):
        files.put(key := f"rejects/{run.job.pk}/{position}", content)
        run.result["rejects"].append({"name": sheet, "key": key})
    if bad and not skip_invalid:
        raise Refusal(
            f"{bad:,} {'row is' if bad == 1 else 'rows are'} invalid, so nothing was stored."
        )


def discard_unfinished() -> None:
    """Remove what interrupted imports left. Only one import runs at a time, so none is at work."""
    for batch in Batch.objects.filter(state=Batch.State.LOADING):
        delete_in_turns(batch.declarations.all())
        delete_in_turns(batch.taxpayers.all(), Lock.REGISTER)
        journal.discard(batch)
        batch.delete()
        with holding(Lock.DESKS, Lock.REGISTER):
            remove_unused_offices()


def _insert_taxpayers(run: Run, load: Load, batch: Batch, began: Mark) -> Array:
    """Every taxpayer's id, once the new ones are stored."""
    known, ids = load.known, load.known.id.copy()
    new = np.flatnonzero(load.touched & (ids < 0))
    offices = office_ids(known.updated["office"][new].tolist())
    table = pa.table(
        {
            **{
                name: pa.array(known.updated[name][new], pa.string())
                for name in DETAILS
                if name != "office"
            },
            "office_id": pa.array(map(offices.get, known.updated["office"][new]), pa.int64()),
            "tin": known.tins.take(new),
            "batch_id": pa.repeat(batch.pk, len(new)),
        }
    )
    since = Taxpayer.objects.filter(pk__gt=began.taxpayer)
    for start in range(0, len(table), bulk.TRANSACTION_ROWS):
        some = table.slice(start, bulk.TRANSACTION_ROWS)
        with holding(Lock.REGISTER):
            # The portal may have filed for one of them since the check.
            filed = whole(fetching.read(since.filter(batch=None), tin=pa.string())["tin"])
            bulk.prepare_insert(Taxpayer, some.filter(pc.invert(pc.is_in(some["tin"], filed))))()
        time.sleep(bulk.PAUSE_SECONDS)
        run.progress(0.5, "Storing taxpayers")
    found = fetching.read(since, id=pa.int64(), tin=pa.string())
    ids[new] = numbers(found["id"].take(pc.index_in(table["tin"], whole(found["tin"]))))
    return ids


def _write_unseen(run: Run, load: Load, ids: Array, batch: Batch, *, late: bool = False) -> None:
    """Store the new versions and the journal."""
    rows = load.journal
    if len(load.records):
        last = Declaration.objects.aggregate(last=Max("pk", default=0))["last"]
        records = load.records.append_column("taxpayer_id", pa.array(ids[load.owner]))
        records = records.append_column("batch_id", pa.repeat(batch.pk, len(records)))
        for done in bulk.insert_in_turns(Declaration, records):
            run.progress(0.55 + 0.4 * done / len(records), "Storing declarations")
        inserted = fetching.read(batch.declarations.filter(pk__gt=last), id=pa.int64())
        figures = numbers(rows["figures"])
        new_ids = np.sort(numbers(inserted["id"]))[np.maximum(-1 - figures, 0)]
        rows = rows.drop_columns("figures").append_column(
            "figures", pa.array(np.where(figures < 0, new_ids, figures))
        )
    owners = pa.array(ids[load.journal_owner])
    journal.write(batch, rows.append_column("taxpayer_id", owners), late=late)


def _apply(load: Load, ids: Array, wanted: Array, batch: Batch, entry: Entry) -> set[int]:
    """Change the details and audits of the wanted taxpayers. Returns those that need scoring."""
    known, touched = load.known, load.touched & wanted
    stored = np.flatnonzero(touched & (known.id >= 0) & (known.changed | ~known.visible))
    before, after = (
        each_details({name: column[stored] for name, column in details.items()}, len(stored))
        for details in (known.details, known.updated)
    )
    change_details(
        {
            int(ids[at]): (held if known.visible[at] else None, given)
            for at, held, given in zip(stored, before, after, strict=True)
        }
    )
    hidden = ids[stored[~known.visible[stored]]].tolist()
    prepared.update(Taxpayer, {pk: {"batch_id": batch.pk} for pk in hidden})
    revised = {pk: load.audits_after[pk] for pk in ids[wanted].tolist() if pk in load.audits_after}
    audited = audits.save(load.audits_before, outcomes.published(revised, entry))
    follow_audits(audited)
    return {*ids[touched].tolist(), *audited}


def _check_again(run: Run, checked: Review, overtaken: Array, *, skip_invalid: bool) -> Load:
    """The load of the overtaken taxpayers, against the register as it is now."""
    faults = Faults()
    again = checked.again(overtaken, faults)
    if faults:
        checked.faults.absorb(faults, 0)
        run.result["notices"].append(
            _("Rows that clash with what was filed or typed in during this import: %d.")
            % len(faults.rows)
        )
        report_problems(run, checked, skip_invalid=skip_invalid)
    counts = checked.load.counts() - checked.load.counts(overtaken) + again.counts()
    run.result.update({name: counts[name] for name in again.counts()})
    return again


def _publish(
    run: Run, checked: Review, ids: Array, batch: Batch, began: Mark, *, skip_invalid: bool
) -> None:
    load, entry = checked.load, Entry(audits.next_moment(), batch.pk)
    since = pa.array(began.taxpayers_since().values(), pa.string())
    overtaken = numbers(pc.is_in(load.known.tins, since))
    changed = _apply(load, ids, ~overtaken, batch, entry)
    if overtaken.any():
        batch.checked_again = ids[overtaken].tolist()
        for block in prepared.in_blocks(batch.checked_again):
            delete_in_turns(batch.declarations.filter(taxpayer__in=block))
        again = _check_again(run, checked, overtaken, skip_invalid=skip_invalid)
        _write_unseen(run, again, again.known.id, batch, late=True)
        changed |= _apply(again, again.known.id, again.known.visible, batch, entry)
    run.result["batch"] = batch.pk
    batch.state, batch.summary = Batch.State.PUBLISHED, run.result
    batch.edition, batch.published_at = Edition.advance(), entry.recorded_at
    batch.save()
    audits.place(Audit.objects.filter(segment=""))
    Change.note(changed, batch)
    events.record(run.user, "import", f"import {batch.pk}", f"{batch.kind}: {batch.name}")


def _repeats_last_pull(load: Load, source: Source) -> bool:
    """A schedule would otherwise list the same unchanged rows as an import at every run."""
    last = Batch.objects.filter(pull__source=source, state=Batch.State.PUBLISHED).first()
    if last is None or load.counts()["new"] or load.counts()["amended"]:
        return False
    rows = load.journal.append_column("taxpayer_id", pa.array(load.known.id[load.journal_owner]))
    order = [(name, "ascending") for name in rows.column_names]
    held = journal.read(last)
    return held.schema == rows.schema and bool(held.sort_by(order).equals(rows.sort_by(order)))


def store(
    run: Run, checked: Review, name: str, began: Mark, source: Source | None, *, skip_invalid: bool
) -> None:
    """The batch's summary is the job's result."""
    load, rows = checked.load, checked.rows
    if source and _repeats_last_pull(load, source):
        Source.objects.filter(pk=source.pk).update(paused=False)
        return
    batch = Batch.objects.create(
        kind=checked.kind,
        name=name[:500],
        created_by=run.user,
        indicators=[
            name
            for name in filter(fields.is_indicator, rows.column_names)
            if rows[name].null_count < len(rows)
        ],
    )
    ids = _insert_taxpayers(run, load, batch, began)
    _write_unseen(run, load, ids, batch)
    if Sheet.objects.live().exists() and not run.job.foreground:
        run.then("score")
    try:
        with holding(Lock.DESKS, Lock.REGISTER), run.publishing():
            _publish(run, checked, ids, batch, began, skip_invalid=skip_invalid)
            if source and Source.objects.filter(pk=source.pk).update(paused=False):
                Pull.objects.create(source=source, batch=batch)
    except Refusal:
        discard_unfinished()
        report_problems(run, checked, skip_invalid=False)  # the rejects were rolled back
        raise
