"""The job row is the truth."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.intake import storing
from apps.jobs import queue
from apps.jobs.models import Job
from apps.jobs.runner import claim, work
from apps.register.models import Declaration, Taxpayer
from apps.scoring.models import Schedule
from apps.scoring.upkeep import retrain_if_due
from tests.kit import exported, file_of, finish_jobs, veritas

pytestmark = pytest.mark.usefixtures("db")
LONG_AGO = timezone.now() - timedelta(days=30)


def queued_import(tin=1):
    path = file_of(f"tin,fiscal_year,segment,cash\n{tin},2022,SME,1\n")
    veritas("import", "declarations", path, "--queue")
    return Job.objects.first()


def state(job):
    return Job.objects.get(pk=job.pk).state


def test_a_job_delivered_many_times_at_once_runs_once():
    job = queued_import()

    def deliver(_):
        work(job.pk)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(deliver, range(8)))
    job.refresh_from_db()
    assert (job.state, job.attempt, Declaration.objects.count()) == ("done", 1, 1)


def test_jobs_that_share_a_lock_run_one_at_a_time():
    first, second = queued_import(1), queued_import(2)
    assert claim(first.pk)
    assert claim(second.pk) is None


def test_a_silent_job_is_queued_again_a_few_times_and_then_fails():
    job, states = queued_import(), []
    for _ in range(queue.MOST_ATTEMPTS):
        claim(job.pk)
        Job.objects.update(heartbeat=LONG_AGO)
        queue.sweep()
        states.append(state(job))
    assert states == ["queued", "queued", "failed"]


def test_a_job_cancelled_just_before_it_publishes_shows_nothing(monkeypatch):
    job, insert = queued_import(), storing.bulk.insert_in_turns

    def cancelling(model, table):
        yield from insert(model, table)
        if model is Declaration:
            queue.cancel(job)

    with monkeypatch.context() as patch:
        patch.setattr(storing.bulk, "insert_in_turns", cancelling)
        finish_jobs()
    assert (state(job), Declaration.objects.count()) == ("cancelled", 1)
    assert exported("declarations") == exported("taxpayers") == []
    queued_import(2)
    finish_jobs()
    assert [own.tin for own in Taxpayer.objects.all()] == ["2"]


def test_a_refusal_is_a_failure_with_its_message():
    veritas("train", "--queue")
    finish_jobs()
    job = Job.objects.get()
    assert (job.state, job.message[:19]) == ("failed", "Nothing was trained")


def test_a_due_retraining_is_queued_once():
    Schedule.objects.create(pk=1, every_days=7, last_run=LONG_AGO)
    retrain_if_due()
    finish_jobs()
    retrain_if_due()
    assert Job.objects.filter(kind="train").count() == 1
