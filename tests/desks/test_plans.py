"""A plan's life, through the pages."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import pytest
from django.db import connection

from apps.core.models import Office, Policy, User
from apps.planning.models import Case, Plan
from apps.register.models import Outcome
from apps.strategy.models import Scenario
from tests.kit import QUARTER, exported, load, logged_in, planned, veritas
from tests.pages import OFFICE, approved, drafted

pytestmark = pytest.mark.usefixtures("trained")


def firms(plan):
    return set(plan.cases.exclude(rank=None).values_list("taxpayer", flat=True))


def test_two_heads_submitting_at_once_never_share_a_firm():
    heads = [logged_in("head", name=name) for name in ("one", "other")]
    plans, together = [drafted(heads[0]), drafted(heads[1], capacity=30)], Barrier(2)
    assert firms(plans[0]) & firms(plans[1])

    def submit(head, plan):
        together.wait()
        head.post(f"/plans/{plan.pk}/submit/")
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(submit, heads, plans))
    assert sorted(Plan.objects.values_list("state", flat=True)) == ["draft", "submitted"]
    heads[0].post(f"/plans/{Plan.objects.get(state='draft').pk}/submit/", {"drop_conflicts": ""})
    live = Case.objects.filter(plan__state="submitted").exclude(rank=None)
    assert live.count() == live.values("taxpayer").order_by().distinct().count()


def test_an_approved_plan_exports_the_same_list_after_amendments_and_retraining():
    plan, head = approved(), logged_in("head")
    before, case = head.get(f"/plans/{plan.pk}/list.csv").getvalue(), plan.cases.first()
    load("taxpayers", f"tin,name,office\n{case.taxpayer.tin},Renamed,Elsewhere\n")
    veritas("train", "--seed", 4, "--promote")
    assert head.get(f"/plans/{plan.pk}/list.csv").getvalue() == before
    assert not firms(plan) & firms(drafted(head))


def test_nobody_approves_their_own_plan_even_after_a_change_of_role():
    head = logged_in("head")
    plan = drafted(head)
    head.post(f"/plans/{plan.pk}/submit/")
    User.objects.filter(username="head").update(role="director")
    assert "another director" in head.post(f"/plans/{plan.pk}/decide/", {"approve": ""}).text
    logged_in("director").post(f"/plans/{plan.pk}/decide/", {"reason": "Too few traders"})
    assert Plan.objects.get().state == "returned"
    assert not Case.objects.filter(reserved=True).exists()


def test_a_referral_joins_the_list_and_a_dismissal_leaves_it():
    head = logged_in("head")
    ranked = drafted(head, capacity=100, fill="on", threshold=0).cases.filter(source="model")
    best, worst = ranked.first().taxpayer_id, ranked.last().taxpayer_id
    head.post(f"/declarations/firm/{best}/act/", {"action": "dismissal", "reason": "Explained"})
    head.post(f"/declarations/firm/{worst}/act/", {"action": "referral", "reason": "A tip"})
    plan = drafted(head, capacity=5)
    assert best not in firms(plan)
    assert plan.cases.filter(taxpayer=worst, source="officer", note="A tip").exists()
    assert f"/firm/{best}/" not in head.get("/declarations/").text


def test_cases_are_added_and_removed_with_a_reason_but_random_ones_stay():
    head = logged_in("head")
    plan = drafted(head)
    random, top = (plan.cases.filter(source=source).first() for source in ("random", "model"))
    url, before = f"/plans/{plan.pk}/cases/", plan.expected
    assert head.post(url, {"case": random.pk, "remove": "", "reason": "x"}).status_code == 409
    assert head.post(url, {"case": top.pk, "remove": ""}).status_code == 409
    head.post(url, {"case": top.pk, "remove": "", "reason": "In liquidation"})
    assert Plan.objects.get().expected == pytest.approx(before - top.expected)
    head.post(f"/plans/{plan.pk}/add/", {"tin": top.taxpayer.tin, "reason": "It is not"})
    assert Plan.objects.get().expected == pytest.approx(before)
    assert [case.rank for case in plan.cases.all()] == list(range(1, 21))


def test_capacity_by_office_in_hours():
    coast = Office.objects.get(name="Coast")
    plan = drafted(logged_in("head"), unit="hours", fill="on", **{f"office_{coast.pk}": 900})
    hours = sum(len(case.years) for case in plan.cases.all()) * plan.counts["hours_a_year"]
    assert {case.office_name for case in plan.cases.all()} == {"Coast"}
    assert 900 - 4 * plan.counts["hours_a_year"] < hours <= 900


def test_an_outcome_closes_its_case_and_enters_the_register_with_its_source():
    case = approved().cases.exclude(assignee=None).first()
    controller = logged_in("controller", OFFICE)
    assert case.taxpayer.tin in controller.get("/cases/").text
    day, year = case.plan.period.start, case.years[0]
    controller.post(f"/cases/{case.pk}/open/", {"opened_on": day})
    for amount in ("900", "1,500.25", "900", "12.500"):
        controller.post(f"/cases/{case.pk}/outcome/", {"closed_on": day, f"year_{year}": amount})
    case.refresh_from_db()
    assert (case.state, case.recovery, case.reserved) == ("closed", 900_00, False)
    (row,) = [
        own
        for own in exported("outcomes")
        if (own["tin"], own["closed_on"]) == (case.taxpayer.tin, str(day))
    ]
    assert (row["recovery"], row["source"]) == ("900.00", case.source)
    assert Outcome.objects.filter(recovery=1_500_25).exists()
    assert logged_in("director").get("/results/").context["plans"][0]["actual"] == 900


@pytest.mark.parametrize(("choice", "carried"), [("carry", True), ("release", False)])
def test_the_quarters_end_carries_over_or_releases_what_was_not_opened(choice, carried):
    plan, head = approved(), logged_in("head")
    opened = plan.cases.first()
    head.post(f"/cases/{opened.pk}/open/", {"opened_on": plan.period.start})
    head.post(f"/plans/{plan.pk}/end/", {choice: ""})
    assert list(plan.cases.filter(reserved=True)) == [opened]
    following = Plan.objects.filter(quarter=str(plan.period.plus(1))).first()
    assert bool(following) == carried
    assert not carried or firms(following) == firms(plan) - {opened.taxpayer_id}


def test_the_directors_figures_are_the_heads_and_an_adopted_row_is_the_default():
    director = logged_in("director")
    question = {"segment": "SME", "quarter": QUARTER, "thresholds": "7000", "capacities": "30"}
    director.post("/what-if/", question | {"strategies": ["cascade"]})
    saved = Scenario.objects.get()
    director.post(f"/what-if/{saved.pk}/adopt/", {"row": "0"})
    assert (Policy.current().sme_threshold, Policy.current().sme_capacity) == (7000_00, 30)
    assert len(planned(capacity=30)) == saved.rows[0]["selected"]
    figures = logged_in("head").get("/plans/new/", {"quarter": QUARTER}).context["figures"]
    assert figures | {"past": []} == saved.rows[0]


def test_a_list_whose_years_have_expired_cannot_be_submitted():
    head = logged_in("head")
    plan = drafted(head, quarter=f"{date.today().year - 1}Q1")
    assert "has expired" in head.post(f"/plans/{plan.pk}/submit/").text
    assert Plan.objects.get().state == "draft"


def test_dropping_approved_cases_asks_first_and_a_release_reopens_a_referral():
    head = logged_in("head")
    firm = drafted(head).cases.filter(source="model").last().taxpayer
    head.post(f"/declarations/firm/{firm.pk}/act/", {"action": "referral", "reason": "A tip"})
    plan, form = approved(), {"all": "on", "remove": "", "reason": "No staff"}
    assert "cannot be undone" in head.post(f"/plans/{plan.pk}/cases/?source=model", form).text
    assert not plan.cases.filter(state="dropped").exists()
    assert not firm.decisions.get().standing
    head.post(f"/plans/{plan.pk}/end/", {"release": ""})
    assert firm.decisions.get().standing
    assert (
        firm.tin in head.get("/declarations/", {"q": firm.tin.lstrip("0"), "show": "referral"}).text
    )
