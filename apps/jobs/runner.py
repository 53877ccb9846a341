"""Runs a job, on a worker or in the foreground. Every job is safe to run twice."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import (
    DatabaseError,
    IntegrityError,
    InterfaceError,
    OperationalError,
    connection,
    transaction,
)
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import User
from apps.jobs import queue
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job

HEARTBEAT_SECONDS = 1.0
Watcher = Callable[[Job, float, str], None]
logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Run:
    """One attempt at a job, as its function sees it."""

    def __init__(self, job: Job, watcher: Watcher | None = None) -> None:
        self.job, self.watcher = job, watcher
        self.user = job.created_by
        self.result: dict[str, Any] = {}
        self.following: list[tuple[str, dict[str, Any]]] = []
        self.finished = False
        self._progress, self._message = 0.0, ""
        self._lost = False

    @property
    def mine(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def scratch_key(self, name: str) -> str:
        """A key for a stored file that is removed when the whole job ends."""
        return f"job/{self.job.parent_id or self.job.pk}/{self.job.pk}.{self.job.attempt}/{name}"

    def progress(self, fraction: float, message: str) -> None:
        if self._lost:
            raise Superseded
        self._progress, self._message = fraction, message
        if self.watcher:
            self.watcher(self.job, fraction, message)

    def then(self, kind: str, **parameters: Any) -> None:
        """Start another job once this one is done."""
        self.following.append((kind, parameters))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction in which the job is certainly still ours."""
        with transaction.atomic():
            if not self.mine.update(heartbeat=timezone.now()):
                raise Superseded
            yield

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """The job's last transaction. Its work shows and it is done, both or neither."""
        with self.holding():
            yield
            self.end(Job.State.DONE)
            if not self.job.foreground:
                for kind, parameters in self.following:
                    queue.submit(kind, parameters, self.user)
        self.finished = True

    def end(self, state: str, message: str = "") -> None:
        progress = 1 if state == Job.State.DONE else self._progress
        self.mine.update(
            state=state,
            message=message,
            result=self.result,
            progress=progress,
            finished_at=timezone.now(),
        )

    @contextmanager
    def beating(self) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                try:
                    self._lost = (
                        not self.mine.update(
                            heartbeat=timezone.now(), progress=self._progress, message=self._message
                        )
                        and not self.finished
                    )
                except (DatabaseError, InterfaceError):
                    connection.close()
            connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()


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
