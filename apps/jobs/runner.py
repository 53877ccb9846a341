"""Runs a job, on a worker or in the foreground. Every job is safe to run twice."""

import logging
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import (
    DatabaseError,
    IntegrityError,
    InterfaceError,
    OperationalError,
    connection,
    transaction,
)
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import User
from apps.jobs import queue
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job
from apps.jobs.run import Run, Superseded, Watcher

logger = logging.getLogger(__name__)


def claim(job_id: int) -> Job | None:
    """Of all who try, one gets the job: the update matches only while it is still queued."""
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                worker=f"{socket.gethostname()}:{os.getpid()}",
                heartbeat=now,
                started_at=now,
            )
            return Job.objects.get(pk=job_id) if claimed else None
    except IntegrityError:  # another job holds its lock
        return None


def execute(run: Run) -> None:
    """Run a claimed job and record how it ended. Whatever stopped it is raised again."""
    job = run.job
    try:
        with run.beating():
            import_string(KINDS[job.kind].function)(run, **job.parameters)
            if not run.finished:
                with run.publishing():
                    pass
    except Refusal as refusal:
        run.end(Job.State.FAILED, str(refusal))
        raise
    except KeyboardInterrupt:
        queue.cancel(job)
        raise
    except (Superseded, OperationalError, InterfaceError):
        raise  # after a lost database the job falls silent, and the sweep queues it again
    except Exception as error:
        run.end(Job.State.ERRORED, f"VERITAS met a fault of its own ({type(error).__name__}).")
        raise
    finally:
        with suppress(DatabaseError, InterfaceError):
            _tidy(job)


def _tidy(job: Job) -> None:
    if job.parent_id is None and not Job.objects.filter(pk=job.pk, state__in=Job.LIVE).exists():
        job.parts.all().delete()
        files.remove(f"job/{job.pk}/")
    if job.lock:
        waiting = Job.objects.filter(lock=job.lock, state=Job.State.QUEUED, foreground=False)
        queue.ring(*waiting.order_by("pk")[:1])


def work(job_id: int) -> None:
    """What a worker does when the broker rings. A job delivered twice is claimed once."""
    try:
        if job := claim(job_id):
            execute(Run(job))
    except (Refusal, Superseded):
        pass
    except Exception:
        logger.exception("Job %s stopped.", job_id)
        connection.close()


def run_here(
    kind: str,
    parameters: dict[str, Any] | None = None,
    user: User | None = None,
    watcher: Watcher | None = None,
    on_refusal: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Run a job in this process, then the jobs that follow it. Their results are under `then`."""
    waiting = queue.create(kind, parameters or {}, user, foreground=True)
    while not (job := claim(waiting.pk)):
        if not Job.objects.filter(pk=waiting.pk, state=Job.State.QUEUED).update(
            heartbeat=timezone.now()
        ):
            raise Refusal("The job was cancelled.")
        if watcher:
            watcher(waiting, 0, "Waiting for another job to finish")
        queue.release_dead(Job.objects.filter(lock=waiting.lock))
        time.sleep(0.2)
    run = Run(job, watcher)
    try:
        execute(run)
    except Superseded:
        raise Refusal("The job was cancelled.") from None
    except Refusal:
        if on_refusal:
            on_refusal(run.result)
        raise
    if watcher:
        watcher(job, 1, "")
    following = {kind: run_here(kind, given, user, watcher) for kind, given in run.following}
    return run.result | ({"then": following} if following else {})
