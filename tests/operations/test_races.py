"""Things done at the same moment, through real web processes, a real worker and real commands."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count

import pytest
import requests
from django.db import connection

from apps.core import bulk
from apps.core.models import Event
from apps.jobs import queue
from apps.jobs.models import Job
from apps.planning.models import Case, Plan
from apps.register.models import Batch, Declaration, Taxpayer
from apps.scoring.models import ModelSet, Screening, Sheet
from apps.scoring.upkeep import scores_are_stale
from tests.kit import exported, file_of, load, logged_in, veritas
from tests.pages import approved, drafted
from tests.portal.kit import YEAR, new_key
from tests.services import free_port, is_healthy, start_veritas, wait_for

HEAD = "tin,fiscal_year,segment,version,turnover,cash\n"


class Install:
    def __init__(self, folder):
        self.log, port, self.key = folder / "log", free_port(), new_key("--rate", 10_000)
        self.url, self.processes = f"http://127.0.0.1:{port}", []
        self.start("web", "--port", port, "--processes", 2)

    def start(self, *arguments):
        self.processes.append(start_veritas(*arguments, log=self.log, env={"VERITAS_TICK": "1"}))
        return self.processes[-1].process

    def file(self, tin, **figures):
        filing = {"tin": tin, "fiscal_year": YEAR, "segment": "SME", "turnover": 9_000} | figures
        headers = {"Authorization": f"Bearer {self.key}"}
        return requests.post(f"{self.url}/api/v1/score/", json=filing, headers=headers, timeout=60)

    def filings_during(self, command, tins, **figures):
        """File for these firms from two threads, for as long as the command runs."""
        process, answers, numbers = self.start(*command), {}, count()

        def keep_filing():
            while process.poll() is None and (at := next(numbers)) < len(tins):
                answers[tins[at]] = self.file(tins[at], **figures)

        at_once(keep_filing, keep_filing)
        assert process.wait() == 0, self.log.read_text()
        assert len(answers) > 20
        return answers

    def ready(self, client, url, **values):
        """Open a page now, and return what sends its form to the web processes later."""
        cookies = {"sessionid": client.session.session_key}
        form = client.form(url)
        cookies["csrftoken"] = client.cookies["csrftoken"].value
        data = form.values | values
        return partial(
            requests.post, self.url + url, data, cookies=cookies, allow_redirects=False, timeout=60
        )


@pytest.fixture
def install(trained, tmp_path):
    started = Install(tmp_path)
    try:
        wait_for(lambda: is_healthy(started.url), "the web server")
        yield started
    finally:
        for process in started.processes:
            process.kill()
    assert "deadlock" not in started.log.read_text().lower()


def at_once(*actions):
    together = threading.Barrier(len(actions))

    def act(action):
        together.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))


def statuses(*actions):
    return sorted(response.status_code for response in at_once(*actions))


def events(action):
    return Event.objects.filter(action=action).count()


def extract(tins, version, cash):
    return HEAD + "".join(f"{tin},{YEAR},SME,{version},9000,{cash}\n" for tin in tins)


TINS = [f"R{number}" for number in range(5_000)]


def test_filings_for_firms_whose_import_is_being_withdrawn_stay_in_sight(install):
    batch = load("declarations", extract(TINS, 1, 1)).json["batch"]
    answers = install.filings_during(["imports", "withdraw", batch], TINS, cash=2)
    assert {answer.status_code for answer in answers.values()} == {201}
    shown = {row["tin"]: row["cash"] for row in exported("declarations") if row["tin"][0] == "R"}
    assert shown == dict.fromkeys(answers, "2.00")
    assert Taxpayer.objects.published().filter(tin__startswith="R").count() == len(answers)
    for tin in list(answers)[-30:]:
        assert install.file(tin, cash=2).json()["receipt"] == answers[tin].json()["receipt"]


def test_an_import_and_the_portal_never_share_a_version_s_number(install):
    load("declarations", extract(TINS, 1, 1))
    command = ["import", "declarations", file_of(extract(TINS, 2, 2)), "--skip-invalid"]
    answers = install.filings_during(command, TINS, version=2, cash=3)
    assert {answer.status_code for answer in answers.values()} <= {201, 409}
    filed = {tin for tin, answer in answers.items() if answer.ok}
    second = Declaration.objects.published().filter(taxpayer__tin__startswith="R", version=2)
    wanted = [(tin, 300 if tin in filed else 200) for tin in TINS]
    assert sorted(second.values_list("taxpayer__tin", "cash")) == sorted(wanted)


def test_scoring_keeps_up_with_an_import_during_filings_for_the_same_firms(install):
    load("declarations", extract(TINS[:1_500], 1, 1))
    veritas("score")
    install.start("worker")
    install.start("beat")
    for cash in (2, 3):
        command = ["import", "declarations", file_of(extract(TINS[:1_500], "", cash))]
        answers = install.filings_during(command, TINS[:1_500], cash=10 * cash)
        assert {answer.status_code for answer in answers.values()} == {201}
        install.filings_during(["score"], TINS[:1_500], cash=100 * cash)
    wait_for(lambda: not scores_are_stale(), "fresh scores", 60)
    assert list(Job.objects.filter(state="failed").values_list("kind", "message")) == []
    assert Sheet.objects.live().get().scores.filter(taxpayer__tin__startswith="R").count() == 1_500


def test_a_filing_just_before_a_rescoring_writes_does_not_make_it_fail(install, monkeypatch):
    load("declarations", extract(["R1"], 1, 1))
    install.file("first")  # the web process loads its models
    prepare, filings = bulk.prepare_insert, []

    def overtaken(model, table):
        write = prepare(model, table)

        def file_and_write():
            if not filings:
                filings.append(pool.submit(install.file, "R1", cash=2))
                wait(filings, timeout=5)  # it either ends, or waits for the rescoring
            write()

        return file_and_write

    monkeypatch.setattr(bulk, "prepare_insert", overtaken)
    with ThreadPoolExecutor(1) as pool:
        veritas("score")
    assert filings[0].result().status_code == 201
    assert Sheet.objects.live().get().scores.get(taxpayer__tin="R1").declaration.cash == 2_00


def test_a_filing_takes_nothing_from_an_import_that_was_killed(install):
    rows = (f"K{number},{YEAR},LT,Dead,Nowhere,1\n" for number in range(150_000))
    path = file_of("tin,fiscal_year,segment,name,office,cash\n" + "".join(rows))
    importing = install.start("import", "declarations", path)
    wait_for(Taxpayer.objects.filter(tin="K0").exists, "the import's first taxpayers")
    importing.kill()
    importing.wait()
    assert Batch.objects.first().state == "loading"
    assert install.file("K0", office="North").status_code == 201
    load("declarations", extract(["other"], 1, 1))
    (firm,) = Taxpayer.objects.filter(tin__startswith="K")
    assert (firm.name, firm.segment, firm.office.name) == ("", "SME", "North")
    assert Screening.objects.get().taxpayer == firm


def test_two_plans_submitted_at_once_never_share_a_firm(install):
    heads = [logged_in("head", name=f"head {number}") for number in range(4)]
    plans = [drafted(head) for head in heads]
    forms = (install.ready(h, f"/plans/{p.pk}/submit/") for h, p in zip(heads, plans, strict=True))
    assert statuses(*forms) == [302, 409, 409, 409]
    assert Case.objects.filter(reserved=True).count() == 20


def test_a_plan_is_approved_or_returned_but_not_both(install):
    head = logged_in("head")
    head.post(f"/plans/{drafted(head).pk}/submit/")
    one, other = logged_in("director"), logged_in("director", name="other")
    approving = install.ready(one, "/plans/1/decide/", approve="")
    returning = install.ready(other, "/plans/1/decide/", reason="No")
    assert statuses(approving, returning) == [302, 409]
    assert events("approve") + events("return") == 1
    assert Case.objects.filter(reserved=True).exists() == (Plan.objects.get().state == "approved")


def test_cases_are_carried_over_once(install):
    approved()
    one, other = (install.ready(logged_in("head", name=n), "/plans/1/end/", carry="") for n in "ab")
    assert set(statuses(one, one, other, other)) == {302}
    assert Plan.objects.count() == 2
    assert Plan.objects.first().cases.filter(reserved=True).count() == 20


def test_a_case_is_opened_or_carried_over_but_not_both(install):
    case, head = approved().cases.first(), logged_in("head")
    at_once(
        install.ready(head, "/plans/1/end/", carry=""),
        install.ready(head, f"/cases/{case.pk}/open/"),
    )
    (live,) = Case.objects.filter(taxpayer=case.taxpayer, state__in=Case.LIVE)
    assert live.reserved
    assert (live.state == "opened") == case.taxpayer.audits.filter(closed_on=None).exists()


def test_a_job_is_cancelled_once_or_finishes_whole(install):
    analysts = [logged_in("analyst", name=name) for name in "ab"]
    job = queue.submit("train", {"promote": False, "options": {}}, None)
    forms = [install.ready(analyst, f"/jobs/{job.pk}/cancel/") for analyst in analysts]
    install.start("worker")
    wait_for(Job.objects.filter(pk=job.pk, state="running").exists, "the training")
    at_once(*forms)
    after = queue.submit("score", {}, None)
    wait_for(Job.objects.filter(pk=after.pk, state="done").exists, "the next job")
    job.refresh_from_db()
    outcome = job.state, events("cancel job"), ModelSet.objects.count()
    assert outcome in (("cancelled", 1, 1), ("done", 0, 2))


def test_two_sets_promoted_at_once_leave_one_active(install):
    for seed in (3, 4):
        veritas("train", "--seed", seed)
    forms = [
        install.ready(logged_in("analyst", name=f"a{pk}"), f"/models/{pk}/promote/")
        for pk in (2, 3)
    ]
    answers = at_once(*forms)
    assert sorted(answer.status_code for answer in answers) == [302, 409]
    install.start("worker")
    wait_for(lambda: not Job.objects.filter(state__in=Job.LIVE).exists(), "the promotion")
    assert Sheet.objects.live().get().model_set_id == (2 if answers[0].status_code == 302 else 3)
