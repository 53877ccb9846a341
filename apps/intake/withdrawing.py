"""Takes a wrong import out of the register. Its rows are kept, out of sight; plans keep their
figures.
"""

import json
from collections import defaultdict

from django.db.models import Q

from apps.core import events
from apps.core.errors import Refusal
from apps.intake.storing import TAXPAYER_FIELDS, apply_edits
from apps.jobs.run import Run
from apps.planning.models import Case
from apps.planning.progress import follow_audits
from apps.register.models import Audit, Batch, Change, Declaration, Taxpayer, TaxpayerEdit
from apps.scoring.models import Score, Sheet


def _undo_edits(batch: Batch) -> None:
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


def withdraw(run: Run, batch: int) -> None:
    own = Batch.objects.filter(pk=batch, state=Batch.State.PUBLISHED).first()
    if own is None:
        raise Refusal(f"There is no loaded import {batch}.")
    if Sheet.objects.live().exists():
        run.then("score")
    with run.publishing():
        Batch.objects.filter(pk=batch).update(state=Batch.State.WITHDRAWN)
        # A taxpayer that this import created stays if anything else now rests on it.
        others = (
            Declaration.objects.published(),
            Audit.objects.published(),
            Case.objects,
            TaxpayerEdit.objects.filter(batch__state=Batch.State.PUBLISHED),
        )
        own.taxpayers.filter(
            Q(*(Q(pk__in=records.values("taxpayer")) for records in others), _connector=Q.OR)
        ).update(batch=None)
        _undo_edits(own)
        Score.objects.live().filter(declaration__in=own.declarations.values("pk")).delete()
        follow_audits(taxpayer__in=own.audits.values("taxpayer"))
        Change.objects.create()  # scores have gone, which only a new sheet shows everywhere
        events.record(run.user, "withdraw import", f"import {batch}", own.name)
