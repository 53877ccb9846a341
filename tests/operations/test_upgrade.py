"""An install of release 0.1.1 that was in use opens whole, as a home or as a backup.

Its register is synthetic. It has imports that were withdrawn, filings, decisions, an approved plan
with corrected outcomes, and a draft that was carried over. `shown.json.xz` holds what that release
exported of it.
"""

import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import pytest

from apps.planning.models import Case, Plan
from apps.register.models import Audit, Batch
from tests.kit import exported, logged_in, rows_of, veritas
from tests.portal.kit import Portal
from tests.services import ROOT

STORED = Path(__file__).parent / "released" / "0.1.1-in-use"
THEN = json.loads(lzma.decompress((STORED / "shown.json.xz").read_bytes()))


@pytest.fixture(scope="module", params=["backup", "home"])
def _upgraded(request, database, tmp_path_factory):
    """The home is opened by another process, and brought to this run's database by a backup."""
    backup = STORED / "backup.zip"
    if request.param == "home":
        home = tmp_path_factory.mktemp("home")
        stored = lzma.decompress((STORED / "veritas.sqlite3.xz").read_bytes())
        (home / "veritas.sqlite3").write_bytes(stored)
        command = [sys.executable, ROOT / "manage.py", "backup", "--out", backup := home / "backup"]
        elsewhere = os.environ | {"VERITAS_HOME": str(home), "DATABASE_URL": ""}
        subprocess.run(command, env=elsewhere, check=True)
    database.restore("empty")
    veritas("restore", backup)
    database.save("upgraded")


@pytest.fixture(autouse=True)
def _in_use(database, _upgraded):
    database.restore("upgraded")


def in_any_order(rows):
    return sorted(tuple(row.items()) for row in rows)


def test_it_has_the_same_register():
    assert exported("taxpayers") == THEN["taxpayers"]
    assert exported("declarations", "--all-versions") == THEN["declarations"]
    assert in_any_order(exported("outcomes")) == in_any_order(THEN["outcomes"])


def test_it_has_the_same_scores_and_gives_them_again():
    assert exported("scores") == THEN["scores"]
    veritas("settings", "uncovered_codes=641,65,99")
    for then, now in zip(THEN["scores"], exported("scores"), strict=True):
        for name in ("p_noncompliant", "expected_recovery", "revenue_at_risk"):
            assert float(now[name]) == pytest.approx(float(then[name]), rel=1e-4, abs=1e-4), then


def test_a_filing_sent_again_gets_its_receipt():
    portal = Portal()
    for filing, receipt in THEN["receipts"]:
        assert portal.send(filing).json()["receipt"] == receipt


def test_its_approved_plan_has_the_same_list_and_recoveries():
    head, cases = logged_in("head"), Case.objects.filter(plan=THEN["plan"])
    assert rows_of(head.get(f"/plans/{THEN['plan']}/list.csv").getvalue().decode()) == THEN["list"]
    now = [
        [case.pk, case.state, case.recovery if case.state == "closed" else None] for case in cases
    ]
    assert now == THEN["cases"]


def test_its_carried_cases_are_reserved_and_tied_to_their_old_plan():
    following = Plan.objects.get(carried_from=THEN["plan"])
    assert following.cases.count() > 10
    assert not following.cases.filter(reserved=False).exists()
    assert not following.cases.filter(carried_from=None).exists()


def test_its_outcomes_are_grouped_into_audits_and_doubts_are_reported():
    audits = {a.taxpayer.tin: a for a in Audit.objects.filter(taxpayer__tin__in=["A1", "A2"])}
    shown = {tin: (audit.years, audit.recovery, audit.doubt) for tin, audit in audits.items()}
    assert shown == {"A1": ([2021, 2022], 300_00, "dates"), "A2": ([2021, 2022], 35_00, "")}
    page = logged_in("analyst").get("/data/doubts/")
    assert {"dates", "corrected"} <= {audit.doubt for audit in page.context["rows"].rows}


def test_a_correction_settles_an_audit_that_was_counted_twice():
    audit = Audit.objects.get(doubt="corrected")
    form = logged_in("head").form(f"/cases/{audit.cases.get().pk}/outcome/")
    form.send(**{f"year_{audit.years[1]}": ""})
    assert Audit.objects.values_list("recovery", "doubt").get(pk=audit.pk) == (6_000_00, "")


def test_its_imports_can_all_be_withdrawn_and_its_filings_stay():
    for batch in Batch.objects.filter(state="published"):
        veritas("imports", "withdraw", batch.pk)
    filed = {(filing["tin"], str(filing["fiscal_year"])) for filing, _ in THEN["receipts"]}
    assert {(row["tin"], row["fiscal_year"]) for row in exported("declarations")} == filed
    assert {audit.outcomes.filter(batch=None).exists() for audit in Audit.objects.all()} == {True}
