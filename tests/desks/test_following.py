"""What the desks show as an approved plan runs its course."""

from datetime import date

import pytest

from apps.planning.models import Case, Plan
from tests.kit import load, logged_in, veritas
from tests.pages import approved, close, drafted, submit_and_approve

pytestmark = pytest.mark.usefixtures("trained")


def test_an_opened_case_is_not_dropped_and_the_head_is_told():
    head, plan = logged_in("head"), approved()
    case, url = plan.cases.filter(source="model").first(), f"/plans/{plan.pk}/cases/"
    head.post(f"/cases/{case.pk}/open/", {"opened_on": plan.period.start})
    for step in ({}, {"confirmed": ""}):
        asked = {"case": case.pk, "remove": "", "reason": "Merged"} | step
        page = head.post(url, asked, headers={"Referer": url}, follow=True)
        assert page.context["plan"] == plan
        assert "waiting to be opened" in page.text


def test_a_firm_shows_its_audit_before_it_is_scored_again():
    head, case = logged_in("head"), approved().cases.first()
    close(head, case, dict.fromkeys(case.years, 0), date.today())
    page = head.get(f"/declarations/firm/{case.taxpayer_id}/")
    assert page.context["dossier"].audited_years >= set(case.years)
    assert page.context["dossier"].year == page.context["dossier"].years[-1]
    assert [own.title.split()[-1] for own in page.context["timeline"][:2]] == ["closed", "opened"]
    assert "brought up to date" in page.text
    veritas("score")
    assert "brought up to date" not in head.get(f"/declarations/firm/{case.taxpayer_id}/").text


def test_a_removed_referral_shows_once_the_plan_is_approved_and_a_carried_one_keeps_its_reason():
    head = logged_in("head")
    firms = drafted(head).cases.filter(source="model").values_list("taxpayer", flat=True)[:2]
    removed, carried = (f"/declarations/firm/{pk}/" for pk in firms)
    for url in (removed, carried):
        head.post(f"{url}act/", {"action": "referral", "reason": "A tip"})
    plan = drafted(head)
    case = plan.cases.get(taxpayer=firms[0])
    head.post(f"/plans/{plan.pk}/cases/", {"case": case.pk, "remove": "", "reason": "No room"})
    assert "left it off" not in head.get(removed).text
    submit_and_approve(plan)
    assert "left it off" in head.get(removed).text
    head.post(f"/plans/{plan.pk}/end/", {"carry": ""})
    assert plan.cases.values_list("state", "note").get(taxpayer=firms[1]) == ("carried", "A tip")


def test_one_case_of_a_small_plan_counts_as_one_even_after_it_is_carried_over():
    head = logged_in("head")
    veritas("settings", "random_share=50%")
    for case in approved(capacity=24).cases.filter(source="random"):
        close(head, case, dict.fromkeys(case.years, 1_000))
    small = approved(capacity=2)
    head.post(f"/plans/{small.pk}/end/", {"carry": ""})
    submit_and_approve(Plan.objects.first())
    carried = Case.objects.get(plan=Plan.objects.first(), source="random")
    close(head, carried, {carried.years[0]: 0}, date.today())
    shown = logged_in("director").get("/results/").context["population"]
    assert (shown["drawn"], shown["closed"]) == (13, 13)
    assert 0.75 < shown["rate"].value < 1


def test_officers_are_warned_of_a_dismissed_or_inactive_firm():
    head = logged_in("head")
    firm = drafted(head).cases.filter(source="model").first().taxpayer
    head.post(f"/declarations/firm/{firm.pk}/act/", {"action": "dismissal", "reason": "Explained"})
    added = head.post(
        f"/plans/{drafted(head).pk}/add/", {"tin": firm.tin, "reason": "Still"}, follow=True
    )
    assert "has dismissed it" in added.text
    load("taxpayers", f"tin,status\n{firm.tin},inactive\n")
    asked = {"action": "referral", "reason": "A tip"}
    assert (
        "no list can take it"
        in head.post(f"/declarations/firm/{firm.pk}/act/", asked, follow=True).text
    )
