"""Takes a wrong import out of sight. Its rows are kept, and plans keep their figures."""

from django.db.models import Q

from apps.core import events
from apps.core.errors import Refusal
from apps.intake.edits import undo_edits
from apps.jobs.run import Run
from apps.planning.models import Case
from apps.planning.progress import follow_audits
from apps.register.models import Audit, Batch, Change, Declaration, TaxpayerEdit
from apps.scoring.models import Score, Sheet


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
        undo_edits(own)
        Score.objects.live().filter(declaration__in=own.declarations.values("pk")).delete()
        follow_audits(taxpayer__in=own.audits.values("taxpayer"))
        Change.objects.create()  # scores have gone, which only a new sheet shows everywhere
        events.record(run.user, "withdraw import", f"import {batch}", own.name)
