"""Runs a source through the same checks as a file, on demand or on its schedule."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.errors import Refusal
from apps.intake.mapping import Mapping
from apps.intake.models import Source
from apps.jobs import queue
from apps.jobs.run import Run


def pull(
    run: Run,
    source: int,
    skip_invalid: bool = False,
    dry_run: bool = False,
    scheduled: bool = False,
) -> None:
    from apps.intake.importing import import_sheets
    from apps.intake.read_query import read_query

    if not (own := Source.objects.filter(pk=source).first()):
        raise Refusal("This source has been deleted.")
    if scheduled and own.paused:
        raise Refusal(_("This source was paused while the run waited, so nothing was loaded."))
    run.progress(0.02, "Running the query")
    import_sheets(
        run,
        [[read_query(own)]],
        name=own.name,
        kind=own.kind,
        mapping=Mapping.parse(own.mapping, own.kind),
        skip_invalid=skip_invalid,
        dry_run=dry_run,
        source=own,
    )


def pull_those_due() -> None:
    """Declarations go first, since an outcome needs its taxpayer."""
    now = timezone.now()
    for own in Source.objects.filter(paused=False).exclude(every_hours=0).order_by("kind", "pk"):
        unchanged = Source.objects.filter(pk=own.pk, last_scheduled=own.last_scheduled)
        if now - own.last_scheduled >= timedelta(hours=own.every_hours) and unchanged.update(
            last_scheduled=now
        ):
            queue.submit("pull", {"source": own.pk, "scheduled": True})
