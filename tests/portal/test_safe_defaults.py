"""A key learns nothing of audits, and a filing cannot do the register harm."""

from django.test import Client

from apps.core.models import Event
from apps.register.models import Taxpayer
from tests.kit import exported, file_of, logged_in, planned, veritas
from tests.portal.kit import FILING, YEAR, Portal

WITH_REASONS = "/api/v1/score/batch/?reasons=true"


def top_firm():
    return next(row for row in planned() if row["source"] == "model")


def test_no_key_is_told_of_earlier_audits(trained):
    found = {row["tin"] for row in exported("outcomes") if float(row["recovery"] or 0) > 0}
    filings = [{"tin": tin, "fiscal_year": YEAR, "turnover": 1000} for tin in sorted(found)[:80]]
    answers = Portal().send(filings, WITH_REASONS).json()
    told = [reason for answer in answers for reason in answer["reasons"]]
    assert len(told) > 80
    assert [reason for reason in told if "audit" in reason.lower()] == []


def test_a_new_key_is_limited(trained):
    key = veritas("apikey", "add", "portal").out.strip()
    client = Client(headers={"Authorization": f"Bearer {key}"})
    answer = client.post("/api/v1/score/", FILING, "application/json")
    assert set(answer.json()) == {"receipt", "action"}


def test_a_test_key_is_checked_and_logged_and_gets_one_fixed_answer(trained):
    portal, real = Portal("--test"), Portal().file().json()
    filings = [
        FILING | {"tin": top_firm()["tin"]},
        FILING | {"turnover": 1},
        FILING | {"cash": "x"},
    ]
    known, new, bad = portal.send(filings, WITH_REASONS).json()
    assert known | {"tin": ""} == new | {"tin": ""}
    assert set(portal.file().json()) == set(real)
    assert bad["status"] == 400
    assert Event.objects.filter(action="test filing").count() == 2


def test_an_amendment_that_drops_figures_goes_to_review_and_keeps_the_rank(trained):
    before, portal = top_firm(), Portal()
    years = [int(year) for year in before["years"].split(";")]
    answers = [portal.send({"tin": before["tin"], "fiscal_year": y, "cash": 1}) for y in years]
    assert {answer.json()["action"] for answer in answers} == {"review"}
    for rescored in (False, True):
        veritas("settings", "sme_threshold=1") if rescored else None
        after = next(row for row in planned() if row["tin"] == before["tin"])
        assert float(after["expected_recovery"]) >= float(before["expected_recovery"])
    firm = Taxpayer.objects.get(tin=before["tin"])
    assert "does not lower the firm" in logged_in("head").get(f"/declarations/firm/{firm.pk}/").text


def test_lowering_the_risk_counts_only_with_a_higher_profit(trained):
    portal = Portal()
    large = {"turnover": 10**7, "total_assets": 10**7, "net_profit": 1_000}
    small = {"turnover": 10**4, "total_assets": 10**4, "net_profit": 1_000}
    first = portal.file(**large).json()
    lowered = portal.file(**small).json()
    assert (lowered["action"], lowered["expected_recovery"]) == (
        "review",
        first["expected_recovery"],
    )
    token = portal.file(**small | {"net_profit": 1_001}).json()
    assert (token["action"], token["expected_recovery"]) == ("review", first["expected_recovery"])
    honest = portal.file(turnover=10**6, total_assets=10**6, net_profit=500_000).json()
    assert honest["expected_recovery"] < first["expected_recovery"]


def test_what_a_filing_changes_on_a_taxpayer_is_logged(db):
    portal = Portal()
    portal.file(name="Old", activity_code="4711")
    portal.file(name="New", activity_code="4930", cash=2)
    event = Event.objects.get(action="change taxpayer")
    assert event.subject == "new-1"
    assert "'Old' to 'New'" in event.detail
    assert "'4711' to '4930'" in event.detail


def test_a_version_far_ahead_is_refused(db):
    portal = Portal()
    portal.file()
    answer = portal.file(cash=2, version=999_999)
    assert (answer.status_code, list(answer.json())) == (400, ["version"])


def test_filings_cannot_add_indicators_without_limit(db):
    portal = Portal()
    answers = portal.batch([FILING | {"tin": f"t{n}", f"x_{n}": 1} for n in range(150)]).json()
    assert [answer["status"] for answer in answers] == [202] * 100 + [400] * 50
    assert portal.file(x_7=1).status_code == 202
    assert list(portal.file(x_new=1).json()) == ["x_new"]
    veritas("export", "declarations", "--out", path := file_of(""))
    assert veritas("import", "declarations", path, "--json").json["unchanged"] == 101
