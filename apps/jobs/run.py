"""One attempt at a job: its progress, its heartbeat, and the transaction that publishes it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import (
    DatabaseError,
    InterfaceError,
    connection,
    transaction,
)
from django.db.models import QuerySet
from django.utils import timezone

from apps.core import files
from apps.jobs import queue
from apps.jobs.models import Job

HEARTBEAT_SECONDS = 1.0
Watcher = Callable[[Job, float, str], None]


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Run:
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

    def share(self, name: str, content: bytes) -> str:
        """Store a file until the whole job ends, for its other parts. Returns its key."""
        key = f"job/{self.job.parent_id or self.job.pk}/{self.job.pk}.{self.job.attempt}/{name}"
        files.put(key, content)
        return key

    def keep(self, content: bytes) -> None:
        """A part's outcome, which is too large for its row. The result gives its `key`."""
        self.result["key"] = self.share("outcome", content)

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
