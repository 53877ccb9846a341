import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pyarrow as pa
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.money import Currency
from apps.intake.cell_rules import Invalid, check_cell
from apps.intake.checks import check
from apps.intake.faults import Faults
from apps.register.models import Declaration, Taxpayer
from apps.scoring.models import Score, Screening
from tests.kit import damaged_model, exported, load, logged_in, veritas
from tests.portal.kit import FILING, YEAR, Portal

AS_FILE = f"tin,fiscal_year,segment,turnover,cash,office\nnew-1,{YEAR},SME,840000,10.5,North\n"


def filed():
    return Declaration.objects.published().filter(fiscal_year=YEAR)


def test_a_filing_is_stored_once_and_an_amendment_is_a_new_version(trained):
    portal = Portal()
    first, again = portal.file(version=1), portal.file(version=1, turnover="840000.00")
    assert (first.status_code, again.status_code, first.json()) == (201, 200, again.json())
    assert (filed().get().turnover, filed().get().cash) == (840_000_00, 10_50)
    conflict = portal.file(version=1, cash=11)
    assert (conflict.status_code, list(conflict.json())) == (409, ["version"])
    amended = portal.file(cash=11).json()
    assert amended["receipt"] != first.json()["receipt"]
    assert Score.objects.live().get(fiscal_year=YEAR).declaration.cash == 11_00


def test_the_score_is_that_of_batch_scoring(trained):
    newest = [row for row in exported("declarations") if int(row["fiscal_year"]) == YEAR - 1][:60]
    filings = [row | {"fiscal_year": YEAR, "filed_on": None, "version": None} for row in newest]
    portal = Portal()
    answers = [portal.send(own).json() for own in filings[:20]] + portal.batch(filings[20:]).json()
    Score.objects.filter(fiscal_year=YEAR).update(chance=0)
    scores = {row["tin"]: row for row in exported("scores", "--year", YEAR)}
    for answer in answers:
        for name, text in scores[answer["tin"]].items():
            assert answer[name] == (text if isinstance(answer[name], str) else json.loads(text)), (
                name
            )


def test_without_a_model_it_is_stored_and_scored_later(trained):
    portal = Portal()
    assert portal.file(tin="bank", activity_code="64.19").status_code == 202
    with damaged_model():
        answer = portal.file()
        with CaptureQueriesContext(connection) as made:
            portal.file()
    assert answer.status_code == 202
    assert (answer.json()["action"], answer.json()["flagged"]) == ("accept", None)
    assert not any("core_chunk" in query["sql"] for query in made)
    assert [row["tin"] for row in exported("scores", "--year", YEAR)] == ["new-1"]
    assert portal.file().json()["p_noncompliant"] > 0


def test_a_promoted_model_and_new_cut_offs_apply_at_once(trained):
    portal, actions = Portal(), []
    for tin, (nudge, review) in enumerate([(100, 100), (0, 100), (100, 0)]):
        veritas("settings", f"nudge_cut_off={nudge}%", f"review_cut_off={review}%")
        actions.append(
            portal.file(tin=f"t{tin}", office="Coast", name=f"Firm {tin}").json()["action"]
        )
    assert actions == ["accept", "nudge", "review"]
    coast, north = logged_in("controller", "Coast"), logged_in("controller", "North")
    assert [own.taxpayer.tin for own in coast.get("/declarations/").context["reviews"]] == ["t2"]
    assert "Firm 2" not in north.get("/declarations/reviews/").text
    firm = f"/declarations/firm/{Taxpayer.objects.get(tin='t2').pk}/"
    assert "Sent for review" in coast.get(firm).text
    coast.post(f"{firm}act/", {"action": "referral", "reason": "Agreed"})
    assert not coast.get("/declarations/reviews/").context["rows"].count
    veritas("train", "--promote", "--seed", 3)
    answer = portal.send(FILING, "/api/v1/score/?reasons=true").json()
    assert answer["model_set"] == 2
    assert answer["reasons"]


def test_limited_test_and_revoked_keys(trained):
    assert Portal("--test").file().json()["p_noncompliant"] > 0
    assert Portal("--test").file(office="Nowhere").status_code == 201
    assert not filed().exists()
    assert not Taxpayer.objects.filter(tin="new-1").exists()
    limited = Portal("--limited")
    assert set(limited.send(FILING, "/api/v1/score/?reasons=true").json()) == {"receipt", "action"}
    assert limited.client.get("/declarations/").url.startswith("/login/")
    veritas("apikey", "revoke", limited.client.defaults["HTTP_AUTHORIZATION"][7:16])
    assert limited.file().status_code == 401


def test_a_key_cannot_move_a_known_taxpayer(db):
    load("declarations", AS_FILE)
    answer = Portal().file(cash=1, segment="LT", office="South", name="New name").json()
    (row,) = exported("taxpayers")
    assert (answer["segment"], row["segment"], row["office"]) == ("SME", "SME", "North")
    assert row["name"] == "New name"


def test_too_fast_is_429(db, monkeypatch):
    portal, now = Portal("--rate", 2), time.time()
    monkeypatch.setattr("apps.portal.throttling.time.time", lambda: now)
    answers = [portal.file() for _ in range(3)]
    assert [own.status_code for own in answers] == [202, 200, 429]
    assert answers[2]["Retry-After"] == "1"
    now += 1
    assert portal.file().status_code == 200


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("turnover", "NaN"),
        ("turnover", "-Infinity"),
        ("turnover", "1e400"),
        ("turnover", "9" * 5000),
        ("turnover", '"1,234"'),
        ("turnover", "true"),
        ("turnover", '{"a": 1}'),
        ("x_rate", "1e999"),
        ("tin", "123"),
        ("tin", '"a\\u0000"'),
        ("tin", '"7"'),
        ("name", '"\\ud800"'),
        ("fiscal_year", "2020.5"),
        ("filed_on", '"03/04/2022"'),
        ("segment", "null"),
        ("turnovr", "1"),
    ],
    ids=lambda value: value[:12],
)
def test_an_invalid_field_is_named(db, field, text):
    load("declarations", "tin,fiscal_year,segment,cash\n007,2020,SME,1\n")
    answer = Portal().send(
        json.dumps(FILING | {field: "…"}, ensure_ascii=False).replace('"…"', text)
    )
    assert (answer.status_code, list(answer.json())) == (400, [field])
    assert not filed().exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (" ", 400),
        ("[" * 100_000, 400),
        (b"\xff", 400),
        ("[]", 400),
        ("{}", 400),
        ('{"a":1,"a":2}', 400),
        (" " * 300_000, 413),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused(db, body, status):
    assert Portal().send(body).status_code == status


def test_a_batch_answers_each_filing_in_order(trained):
    portal = Portal()
    filings = [FILING | {"cash": 2}, 5, FILING, FILING | {"tin": ""}, FILING, FILING | {"tin": "b"}]
    answers = portal.batch(filings).json()
    assert [own["status"] for own in answers] == [201, 400, 201, 400, 200, 201]
    assert answers[2]["receipt"] == answers[4]["receipt"] != answers[0]["receipt"]
    assert Score.objects.live().get(taxpayer__tin="new-1").declaration.cash == 10_50
    assert portal.batch([]).json() == []
    assert portal.batch([FILING] * 1001).status_code == 413
    many = portal.batch([FILING | {"tin": f"m{n}"} for n in range(1000)]).json()
    assert Screening.objects.get(receipt=many[777]["receipt"]).declaration.taxpayer.tin == "m777"


@pytest.mark.parametrize("tin", ["new-1", "00010007"])
def test_twenty_identical_filings_at_once_store_one_declaration(trained, tin):
    portals, together = [Portal() for _ in range(20)], Barrier(20)

    def send(portal):
        together.wait()
        answer = portal.file(tin=tin)
        connection.close()
        return answer

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(send, portals))
    assert sorted(own.status_code for own in answers) == [200] * 19 + [201]
    assert len({own.json()["receipt"] for own in answers}) == filed().count() == 1


def test_an_acknowledged_filing_outlasts_the_withdrawal_of_a_file_that_had_it(db):
    batch = load("declarations", AS_FILE).json["batch"]
    assert Portal().file().status_code == 200
    veritas("imports", "withdraw", batch)
    assert [row["tin"] for row in exported("declarations")] == ["new-1"]


def test_metrics_need_their_token_and_count_requests(db, monkeypatch):
    monkeypatch.setattr("django.conf.settings.METRICS_TOKEN", "secret")
    portal = Portal()
    portal.file()
    assert portal.client.get("/metrics").status_code == 401
    text = portal.client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    assert 'veritas_api_request_seconds_count{endpoint="api-score",status="202"}' in text
    assert "veritas_unscored_changes 1.0" in text


AMOUNTS = st.one_of(
    st.decimals(-(10**16), 10**16, places=4).map(str),
    st.floats().map(repr),
    st.from_regex(r"[+-]?[0-9]{0,17}\.?[0-9]{0,25}(e-?[0-9]{1,3})?", fullmatch=True).filter(bool),
)


@settings(max_examples=300)
@given(st.sampled_from(["cash", "x_rate"]), AMOUNTS)
def test_a_number_passes_or_fails_alone_as_it_would_in_a_file(name, text):
    faults = Faults()
    cells = {"tin": pa.array(["1"]), "fiscal_year": pa.array(["2020"]), name: pa.array([text])}
    in_a_file = check("declarations", cells, 1, Currency(), faults)[name][0].as_py()
    try:
        alone = check_cell(name, text, Currency())
    except Invalid as invalid:
        alone = str(invalid)
    assert alone == next((cause for _, _, cause in faults), in_a_file)


def test_a_trader_that_files_as_a_bank_is_sent_for_review_and_keeps_its_score(trained):
    portal = Portal()
    portal.file(activity_code="4711")
    answer = portal.file(activity_code="6419", version=2)
    assert (answer.status_code, answer.json()["action"]) == (201, "review")
    assert logged_in("head").get("/declarations/reviews/").context["rows"].count == 1


def test_a_retry_of_an_amended_filing_gets_its_own_receipt_and_is_told(db):
    portal = Portal()
    sent = [{"cash": cash, "filed_on": f"2020-03-0{day}"} for day, cash in enumerate([1, 2, 1], 1)]
    first, *_ = (portal.file(**own).json() for own in sent)
    assert portal.file(**sent[0]).json() == first | {"superseded": True}
    assert portal.send(FILING, "/api/v1/score").status_code == 308
