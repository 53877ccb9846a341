"""Splits a job into parts that other workers can take."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import connection
from threadpoolctl import threadpool_limits

from apps.core.errors import Refusal
from apps.jobs import queue
from apps.jobs.models import Job
from apps.jobs.run import Run, Superseded
from apps.jobs.runner import claim, execute


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Parts run side by side instead. Sums then add up in one order, on any number of cores."""
    with threadpool_limits(1, user_api="blas"):
        yield


def _work_through(run: Run) -> None:
    queued = run.job.parts.filter(state=Job.State.QUEUED).order_by("pk")
    try:
        while run.mine.exists() and (next_id := queued.values_list("pk", flat=True).first()):
            if part := claim(next_id):
                with suppress(Superseded):
                    execute(Run(part))
    finally:
        connection.close()


def run_parts(
    run: Run, kind: str, parts: Sequence[dict[str, Any]], message: str, span: tuple[float, float]
) -> list[dict[str, Any]]:
    """Each part's result, in order.

    The job works through its own parts on its threads while idle workers take what they can. So
    it never waits for a free worker, and finishes on one as surely as on ten.
    """
    run.job.parts.all().delete()
    jobs = [
        queue.create(kind, part, run.user, parent=run.job, foreground=run.job.foreground)
        for part in parts
    ]
    if not run.job.foreground:
        queue.ring(*jobs[settings.THREADS :])
    own = Job.objects.filter(parent=run.job).order_by("pk")
    with ThreadPoolExecutor(settings.THREADS) as pool:
        working = {pool.submit(_work_through, run) for _ in range(settings.THREADS)}
        try:
            while True:
                ended, working = wait(working, timeout=0.25)
                for future in ended:
                    future.result()
                states = list(own.values_list("state", "message"))
                done = sum(state == Job.State.DONE for state, _ in states)
                run.progress(span[0] + (span[1] - span[0]) * done / max(len(jobs), 1), message)
                if done == len(jobs):
                    return list(own.values_list("result", flat=True))
                for state, cause in states:
                    if state in (Job.State.FAILED, Job.State.ERRORED):
                        raise Refusal(cause)
                if not working:
                    time.sleep(0.05)
                    queue.release_dead(own)
                    if own.filter(state=Job.State.QUEUED).exists():
                        working = {pool.submit(_work_through, run)}
        finally:
            with suppress(Exception):
                own.filter(pk__in=[job.pk for job in jobs], state__in=Job.LIVE).update(
                    state=Job.State.CANCELLED
                )
