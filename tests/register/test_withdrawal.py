"""Withdrawing an import leaves what would be there had it never been loaded."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from django.utils import timezone

from apps.intake import storing
from apps.intake.models import Source
from apps.intake.sources import pull_those_due
from apps.planning.models import Case
from apps.register.models import Batch
from tests.kit import exported, file_of, finish_jobs, load, logged_in, veritas
from tests.pages import approved, drafted
from tests.portal.kit import YEAR, Portal

HEAD = "tin,fiscal_year,segment,cash\n"
OUTCOMES = "tin,fiscal_year,closed_on,recovery\n"


def withdraw(result):
    veritas("imports", "withdraw", result.json["batch"])


def cash():
    return {row["tin"]: row["cash"] for row in exported("declarations")}


def test_rows_that_a_corrected_copy_repeated_stay(db):
    first = load("declarations", HEAD + "1,2022,SME,1\n2,2022,SME,2\n3,2022,SME,3\n")
    second = load("declarations", HEAD + "1,2022,SME,9\n2,2022,SME,2\n3,2022,SME,3\n")
    page = logged_in("analyst").get(f"/data/import/{first.json['batch']}/withdraw/")
    withdraw(first)
    assert cash() == {"1": "9.00", "2": "2.00", "3": "3.00"}
    assert "Other imports hold some of the same rows" in page.text
    withdraw(second)
    assert (cash(), exported("taxpayers")) == ({}, [])


def test_outcomes_that_a_cumulative_extract_repeated_stay(db):
    load("declarations", HEAD + "1,2022,SME,1\n2,2022,SME,2\n")
    first = load("outcomes", OUTCOMES + "1,2022,2024-01-05,7\n")
    load("outcomes", OUTCOMES + "1,2022,2024-01-05,7\n2,2022,2024-02-05,8\n")
    withdraw(first)
    assert [row["recovery"] for row in exported("outcomes")] == ["7.00", "8.00"]


def test_details_go_back_but_for_what_a_later_import_gave(db):
    load("declarations", "tin,fiscal_year,segment,cash,name,office\n1,2022,SME,1,Old,North\n")
    wrong = load("taxpayers", "tin,name,office,status\n1,Wrong,South,exempt\n")
    load("taxpayers", "tin,office\n1,South\n")
    withdraw(wrong)
    (row,) = exported("taxpayers")
    assert (row["name"], row["office"], row["status"]) == ("Old", "South", "active")


def test_a_withdrawn_outcome_does_not_put_its_firm_in_two_plans(trained):
    head = logged_in("head")
    case = next(each for each in approved().cases.filter(source="model") if len(each.years) > 2)
    outcome = load("outcomes", OUTCOMES + f"{case.taxpayer.tin},{case.years[0]},{date.today()},5\n")
    veritas("score")
    later = approved().cases.get(taxpayer=case.taxpayer)
    withdraw(outcome)
    live = Case.objects.filter(taxpayer=case.taxpayer, state__in=["planned", "assigned", "opened"])
    assert list(live) == [later]
    assert case.taxpayer.tin in head.get(f"/plans/{case.plan_id}/?state=displaced").text
    head.post(f"/plans/{later.plan_id}/end/", {"release": ""})
    assert list(live.filter(reserved=True)) == [case]


def test_a_draft_names_a_withdrawn_firm_and_is_not_submitted_with_it(trained):
    head, text = logged_in("head"), "tin,fiscal_year,segment,turnover,total_assets\n"
    wrong = load("declarations", text + f"GONE,{YEAR - 1},SME,9000000,9000000\n")
    veritas("score")
    plan = drafted(head, capacity=3)
    head.post(f"/plans/{plan.pk}/add/", {"tin": "GONE", "reason": "A tip"})
    withdraw(wrong)
    assert f"Its declaration for {YEAR - 1} was withdrawn" in head.get(f"/plans/{plan.pk}/").text
    assert head.post(f"/plans/{plan.pk}/submit/").status_code == 409
    head.post(f"/plans/{plan.pk}/submit/", {"drop_conflicts": ""})
    assert not plan.cases.listed().filter(taxpayer__tin="GONE").exists()


def test_a_model_that_learned_from_withdrawn_outcomes_says_so(trained):
    veritas("imports", "withdraw", Batch.objects.get(kind="outcomes").pk)
    for url in ("/models/", "/models/1/", "/plans/new/"):
        assert "has since been withdrawn" in logged_in("analyst").get(url).text, url


def test_a_schedule_does_not_load_withdrawn_rows_again(db, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "other")) as other, other:
        other.execute("CREATE TABLE t AS SELECT '1' tin, 2022 fiscal_year, 'SME' segment, 1 cash")
    monkeypatch.setenv(Source().variable, f"sqlite:///{tmp_path / 'other'}")
    options = ["--kind", "declarations", "--query", file_of("SELECT * FROM t"), "--every-hours", 1]
    veritas("source", "add", "other", *options)

    def an_hour_passes():
        Source.objects.update(last_scheduled=timezone.now() - timedelta(hours=2))
        pull_those_due()
        finish_jobs()

    an_hour_passes()
    an_hour_passes()
    veritas("imports", "withdraw", Batch.objects.get().pk)
    an_hour_passes()
    assert cash() == {}
    veritas("source", "run", "other")
    assert (cash(), Source.objects.get().paused) == ({"1": "1.00"}, False)


@pytest.fixture
def while_importing(monkeypatch):
    """Give it something to do after an import has stored its taxpayers, and before it publishes."""
    insert, waiting = storing.bulk.insert_in_turns, []

    def interrupted(model, table):
        while waiting and model.__name__ == "Declaration":
            waiting.pop()()
        return insert(model, table)

    monkeypatch.setattr(storing.bulk, "insert_in_turns", interrupted)
    return waiting.append


def test_a_filing_that_arrives_during_an_import_of_itself_is_stored_once(db, while_importing):
    portal, answers = Portal(), []
    while_importing(
        lambda: answers.append(
            portal.send({"tin": "1", "fiscal_year": 2022, "segment": "SME", "cash": 1})
        )
    )
    assert load("declarations", HEAD + "1,2022,SME,1\n").json["unchanged"] == 1
    assert [answer.status_code for answer in answers] == [202]
    assert len(exported("declarations", "--all-versions")) == 1


def test_an_import_does_not_take_the_number_of_a_version_filed_meanwhile(db, while_importing):
    load("declarations", HEAD + "1,2022,SME,1\n")
    portal = Portal()
    while_importing(lambda: portal.send({"tin": "1", "fiscal_year": 2022, "version": 2, "cash": 2}))
    refused = load("declarations", "tin,fiscal_year,version,cash\n1,2022,2,3\n", status=1)
    assert refused.json["problems"][0]["column"] == "version"
    assert cash() == {"1": "2.00"}


def test_a_filing_takes_nothing_from_an_import_that_died(db, while_importing):
    def die():
        raise KeyboardInterrupt

    while_importing(die)
    dead = "tin,fiscal_year,segment,cash,name,office\n1,2022,LT,1,Dead,South\n"
    load("declarations", dead, status=130)
    Portal().send({"tin": "1", "fiscal_year": 2022, "segment": "SME", "cash": 2, "office": "North"})
    (row,) = exported("taxpayers")
    assert (row["name"], row["segment"], row["office"]) == ("", "SME", "North")
