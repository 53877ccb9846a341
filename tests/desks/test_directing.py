"""What if, Results and the jobs that a director starts."""

import pytest

from apps.planning.models import Case, Plan
from apps.strategy.models import Scenario
from tests.kit import QUARTER, logged_in, veritas
from tests.pages import approved, close, drafted

QUESTION = {"segment": "SME", "quarter": QUARTER, "capacities": "20", "strategies": ["expected"]}


def test_a_director_follows_and_cancels_their_own_back_test(db):
    director = logged_in("director")
    logged_in("analyst").post("/models/backtest/")
    job = director.post("/models/backtest/").url
    assert director.get(job).status_code == 200
    assert job in director.get("/jobs/").text
    director.post(f"{job}cancel/")
    assert "notice error" not in director.get(job).text


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("12 500", None),
        ("100,200,500", None),
        ("12 500;", [12_500]),
        ("10 000", [10_000]),
        ("100; 200; 500", [100, 200, 500]),
        ("900 9000", [900, 9_000]),
    ],
)
def test_thresholds_are_read_as_meant_or_refused(trained, typed, read):
    form = logged_in("director").get("/what-if/", QUESTION | {"thresholds": typed}).context["form"]
    assert form.cleaned_data.get("thresholds") == read
    assert read or "semicolon" in form.errors["thresholds"][0]


def test_a_capacity_may_group_its_thousands(trained):
    assert drafted(logged_in("head"), capacity="1,000").brief["capacity"] == 1_000


def test_every_scenario_and_every_plan_with_results_can_be_reached(trained):
    director, head = logged_in("director"), logged_in("head")
    director.post("/what-if/", QUESTION | {"thresholds": "900", "name": "The oldest"})
    for _ in range(20):
        Scenario.objects.create(**Scenario.objects.values().first() | {"id": None, "name": "Later"})
    assert "The oldest" in director.get("/what-if/?page=2").text
    for case in approved().cases.all()[:13]:
        close(head, case, {case.years[0]: 5})
        copy = Plan.objects.create(**Plan.objects.values().first() | {"id": None})
        Case.objects.filter(pk=case.pk).update(plan=copy)
    pages = [director.get("/results/", {"page": page}).context["plans"] for page in (1, 2)]
    assert len({row["plan"] for rows in pages for row in rows}) == 13


def test_thresholds_that_give_one_list_show_once(trained):
    page = logged_in("director").get("/what-if/", QUESTION | {"thresholds": "1; 2; 3"})
    assert len(page.context["rows"]) == 1
    assert "the same list up to 3" in page.text


def test_adopting_a_row_says_when_heads_will_get_another_list(trained):
    director = logged_in("director")
    director.form("/what-if/").send(thresholds="900", strategies="expected")
    url = f"/what-if/{Scenario.objects.get().pk}/adopt/"
    assert "Heads will not get" not in director.post(url, {"row": 0}, follow=True).text
    veritas("score")
    approved()
    assert "Heads will not get" in director.post(url, {"row": 0}, follow=True).text


def test_a_head_compares_and_reads_results_for_their_own_office(trained):
    national, coast = logged_in("head"), logged_in("head", "Coast")
    asked = QUESTION | {"thresholds": "900"}
    everywhere, here = (c.get("/what-if/", asked).context["rows"][0] for c in (national, coast))
    assert 0 < here["qualifying"] < everywhere["qualifying"]
    everywhere, here = (c.get("/results/").context["sources"][0] for c in (national, coast))
    assert 0 < here["audits"] < everywhere["audits"]
    assert coast.post("/what-if/", asked).status_code == 403


def test_pages_name_the_currency(trained):
    veritas("settings", "currency_code=EUR")
    veritas("score")
    plan, head = approved(), logged_in("head")
    firm = f"/declarations/firm/{plan.cases.first().taxpayer_id}/"
    for url in ("/plans/", f"/plans/{plan.pk}/", "/plans/new/", firm, "/what-if/", "/results/"):
        assert '<span class="currency">EUR</span>' in head.get(url).text, url
