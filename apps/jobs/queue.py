"""Puts jobs in the queue, and puts them back when a worker or the broker has lost them."""

import logging
import socket
from datetime import timedelta
from typing import Any

import psutil
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.core.models import User
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job

MOST_ATTEMPTS = 3
logger = logging.getLogger(__name__)


def ring(*jobs: Job) -> None:
    """Tell the workers. If the broker is down the rows wait, and the next sweep rings again."""
    if not jobs:
        return
    app = import_string(settings.CELERY_APP)
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            for job in jobs:
                app.send_task("jobs.run", [job.pk], queue=KINDS[job.kind].queue, connection=broker)
    except Exception as error:
        logger.warning("The broker did not take job %s (%s).", jobs[0].pk, type(error).__name__)


def create(kind: str, parameters: dict[str, Any], user: User | None, **fields: Any) -> Job:
    return Job.objects.create(
        kind=kind, parameters=parameters, lock=KINDS[kind].lock, created_by=user, **fields
    )


def submit(kind: str, parameters: dict[str, Any] | None = None, user: User | None = None) -> Job:
    """Queue a job for the workers, unless the very same one is already waiting for that user."""
    parameters = parameters or {}
    waiting = Job.objects.filter(
        kind=kind, state=Job.State.QUEUED, foreground=False, created_by=user
    )
    job = next((each for each in waiting if each.parameters == parameters), None)
    if job is None:
        job = create(kind, parameters, user)
        transaction.on_commit(lambda: ring(job))
    return job


def cancel(job: Job) -> bool:
    """False if it had ended. The runner notices at its next heartbeat, and cannot publish."""
    ended = {"state": Job.State.CANCELLED, "message": "", "finished_at": timezone.now()}
    cancelled = Job.objects.filter(pk=job.pk, state__in=Job.LIVE).update(**ended)
    job.parts.filter(state__in=Job.LIVE).update(**ended)
    return bool(cancelled)


def _is_dead(job: Job) -> bool:
    if timezone.now() - job.heartbeat > timedelta(seconds=settings.JOB_SILENCE_SECONDS):
        return True
    host, _, pid = job.worker.rpartition(":")
    try:
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def release_dead(jobs: QuerySet[Job]) -> list[Job]:
    """Queue again the running jobs whose worker is gone, or fail them. Returns those queued."""
    released = []
    for job in filter(_is_dead, jobs.filter(state=Job.State.RUNNING)):
        unchanged = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempt=job.attempt)
        if job.foreground or job.attempt >= MOST_ATTEMPTS:
            cause = "Its command was stopped." if job.foreground else "Its workers kept dying."
            unchanged.update(
                state=Job.State.FAILED,
                message=f"{cause} Nothing half-made was kept. Start it again.",
                finished_at=timezone.now(),
            )
        elif unchanged.update(state=Job.State.QUEUED, heartbeat=timezone.now()):
            released.append(job)
    return released


def sweep() -> None:
    now = timezone.now()
    ring(*release_dead(Job.objects.all()))
    queued = Job.objects.filter(state=Job.State.QUEUED)
    silence = timedelta(seconds=settings.JOB_SILENCE_SECONDS)
    queued.filter(foreground=True, heartbeat__lt=now - silence).update(state=Job.State.CANCELLED)
    queued.filter(parent__isnull=False).exclude(parent__state__in=Job.LIVE).update(
        state=Job.State.CANCELLED
    )
    overdue = now - timedelta(seconds=settings.TICK_SECONDS)
    waiting = list(queued.filter(foreground=False, heartbeat__lt=overdue).order_by("pk"))
    Job.objects.filter(pk__in=[job.pk for job in waiting], state=Job.State.QUEUED).update(
        heartbeat=now
    )
    ring(*waiting)
