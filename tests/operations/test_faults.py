"""Real processes are killed outright while a portal goes on filing."""

import threading
from contextlib import suppress
from datetime import date
from itertools import count

import pytest
import requests
from django.db import connection

from apps.demo.files import economy_of, write_files
from apps.jobs import queue
from apps.jobs.models import Job
from apps.register.models import Batch, Declaration
from apps.scoring.models import ModelSet, Score, Screening, Sheet
from tests.kit import veritas
from tests.portal.kit import FILING, YEAR, new_key
from tests.services import free_port, is_healthy, start_veritas, wait_for


class Filer(threading.Thread):
    """Sends each filing until it is acknowledged, as a portal should."""

    def __init__(self, url, key, name):
        super().__init__(name=name, daemon=True)
        self.url, self.key, self.receipts, self.statuses = url, key, {}, set()
        self.stop = threading.Event()

    def run(self):
        for tin in (f"{self.name}-{number}" for number in count()):
            while tin not in self.receipts:
                if self.stop.wait(0.03):
                    return
                with suppress(requests.RequestException):
                    answer = requests.post(
                        f"{self.url}/api/v1/score/",
                        json=FILING | {"tin": tin},
                        headers={"Authorization": f"Bearer {self.key}"},
                        timeout=60,
                    )
                    self.statuses.add(answer.status_code)
                    if answer.ok:
                        self.receipts[tin] = answer.json()["receipt"]


class Deployment:
    def __init__(self, log):
        port, key = free_port(), new_key()
        self.url = f"http://127.0.0.1:{port}"
        self.web, self.worker, self.beat = (
            start_veritas(
                *arguments, log=log, env={"VERITAS_TICK": "1", "VERITAS_JOB_SILENCE": "10"}
            )
            for arguments in (["web", "--port", port, "--processes", 1], ["worker"], ["beat"])
        )
        self.filers = [Filer(self.url, key, name) for name in "ab"]

    def files_more(self):
        before = [len(own.receipts) for own in self.filers]
        wait_for(
            lambda: all(
                len(own.receipts) > had + 3 for own, had in zip(self.filers, before, strict=True)
            ),
            "filings",
        )

    def restart(self, process):
        process.kill()
        process.start()


@pytest.fixture
def deployment(trained, tmp_path):
    own = Deployment(tmp_path / "log")
    try:
        wait_for(lambda: is_healthy(own.url), "the web server")
        for filer in own.filers:
            filer.start()
        own.files_more()
        yield own
        own.files_more()
    finally:
        for filer in own.filers:
            filer.stop.set()
            filer.join()
        for process in (own.web, own.worker, own.beat):
            process.kill()
    stored = dict(Screening.objects.values_list("taxpayer__tin", "receipt"))
    assert Declaration.objects.published().filter(fiscal_year=YEAR).count() == len(stored)
    for filer in own.filers:
        assert filer.receipts.items() <= stored.items()
        assert filer.statuses <= {200, 201, 503}


def ends_well(job):
    wait_for(lambda: not Job.objects.get(pk=job.pk).is_live, f"job {job.pk}", 400)
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job


def scored():
    return Score.objects.live().filter(fiscal_year__lt=YEAR)


def test_a_worker_is_killed_in_the_middle_of_import_training_and_scoring(deployment, tmp_path):
    before, today = scored().count(), date.today()
    path = write_files(tmp_path, economy_of(60_000, 9, today), 9, today)["declarations"]
    path.write_text(path.read_text().replace('\n"0', '\n"big-0'))
    imported = Declaration.objects.published().filter(taxpayer__tin__startswith="big")

    job = queue.submit(
        "import", {"kind": "declarations", "files": [{"name": "big", "path": str(path)}]}
    )
    wait_for(Declaration.objects.filter(batch__state="loading").exists, "rows to be written")
    deployment.worker.kill()
    assert not imported.exists()
    deployment.worker.start()
    queue.ring(job, job)
    wait_for(Score.objects.filter(sheet__state="building").exists, "scores to be written", 400)
    deployment.worker.kill()
    assert (ends_well(job).attempt, imported.count()) == (
        2,
        job.result["new"] + job.result["amended"],
    )
    assert not Batch.objects.filter(state="loading").exists()
    assert scored().count() == before
    deployment.worker.start()
    wait_for(lambda: scored().count() == before + 60_000, "the scores", 400)

    job = queue.submit("train", {"promote": True})
    wait_for(job.parts.filter(state="done").exists, "a part of the training")
    deployment.worker.kill()
    assert ModelSet.objects.count() == 1
    deployment.worker.start()
    assert ends_well(job).attempt == 2
    wait_for(lambda: ModelSet.active().pk == job.result["model_set"], "the promotion", 400)
    assert (ModelSet.objects.count(), scored().count()) == (2, before + 60_000)
    assert not Sheet.objects.filter(state="building").exists()
    assert all(filer.statuses == {201} for filer in deployment.filers)


def test_the_web_server_the_broker_and_the_database_are_killed_under_load(deployment, services):
    deployment.restart(deployment.web)
    deployment.files_more()
    if not services:
        ends_well(queue.submit("score"))
        return
    # The test's database is a fresh copy, whose sequences PostgreSQL logs only after a checkpoint.
    connection.cursor().execute("CHECKPOINT")
    services["redis"].kill()
    try:
        deployment.files_more()
        assert "broker" in veritas("health", status=1).err
        job = queue.submit("train")
    finally:
        services["redis"].start()
    wait_for(job.parts.filter(state="done").exists, "a part of the training")
    services["postgresql"].kill()
    try:
        assert requests.get(f"{deployment.url}/healthz").status_code == 503
    finally:
        services["postgresql"].start()
        connection.close()
    ends_well(job)
    assert ModelSet.objects.count() == 2
