"""What the schedule does for the models at every tick."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from apps.core.errors import Refusal
from apps.jobs import queue
from apps.jobs.models import Job
from apps.register.models import Change, Taxpayer
from apps.scoring.models import ModelSet, Schedule, Sheet

RETRY_AFTER = timedelta(minutes=10)


def scores_are_stale(taxpayer: Taxpayer | None = None) -> bool:
    """Whether an import or a setting awaits scoring or, given a taxpayer, any change of its own."""
    of_all = Q(taxpayer=None) | Q(batch__isnull=False)
    return Change.objects.filter(of_all | Q(taxpayer=taxpayer)).exists()


def keep_scores_fresh() -> None:
    if Sheet.objects.filter(state=Sheet.State.RETIRED).exists():
        from apps.scoring.scoring import discard_sheets

        discard_sheets()
    scorings = Job.objects.filter(kind="score")
    scorings.filter(
        state=Job.State.DONE, created_by=None, finished_at__lt=timezone.now() - timedelta(days=1)
    ).delete()
    if not (Change.objects.exists() and Sheet.objects.live().exists()):
        return
    last = scorings.first()
    stopped = last and last.state in (Job.State.FAILED, Job.State.ERRORED) and not last.foreground
    if last and stopped and last.finished_at and timezone.now() - last.finished_at < RETRY_AFTER:
        return
    if not scorings.filter(state__in=Job.LIVE).exists():
        queue.submit("score")


def keep_drift_fresh() -> None:
    if active := ModelSet.active():
        from apps.scoring.monitoring import kept_drift

        with suppress(Refusal):  # its pages say that it is damaged
            kept_drift(active)


def retrain_if_due() -> None:
    schedule, now = Schedule.current(), timezone.now()
    if not schedule.every_days or now - schedule.last_run < timedelta(days=schedule.every_days):
        return
    if Schedule.objects.filter(pk=schedule.pk, last_run=schedule.last_run).update(last_run=now):
        active = ModelSet.active()
        queue.submit(
            "train", {"options": active.options if active else {}, "promote": schedule.promote}
        )
