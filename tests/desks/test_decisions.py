"""Referrals, dismissals, and the filings that the portal sends for review."""

import pytest

from apps.register.models import Taxpayer
from tests.kit import QUARTER, load, logged_in, veritas
from tests.pages import decide, drafted
from tests.portal.kit import YEAR, Portal

pytestmark = pytest.mark.usefixtures("trained")


def top_firm():
    return drafted(logged_in("head")).cases.filter(source="model").first().taxpayer


def reviews(client):
    return client.get("/declarations/reviews/").context["rows"].count


def file_for_review(firm):
    veritas("settings", "review_cut_off=0%")
    assert Portal().file(tin=firm.tin).json()["action"] == "review"
    veritas("score")


def test_referring_a_firm_that_no_list_can_take_says_so():
    load("taxpayers", "tin,name,segment\nSILENT,Never filed,SME\n")
    head = logged_in("head")
    page = decide(head, Taxpayer.objects.get(tin="SILENT").pk, "referral")
    assert "no list can take it" in page.text
    assert "Never filed" in head.get("/declarations/?show=referral").text
    assert "Never filed" in head.get(f"/plans/new/?quarter={QUARTER}").text


def test_withdrawing_a_decision_leaves_a_trace_and_brings_the_review_back():
    head, firm = logged_in("head"), top_firm()
    file_for_review(firm)
    decide(head, firm.pk, "dismissal")
    assert reviews(head) == 0
    page = decide(head, firm.pk, "withdraw", "I misread it")
    assert reviews(head) == 1
    assert ("Dismissal withdrawn", "I misread it") in [
        (entry.title, entry.text) for entry in page.context["timeline"]
    ]


def test_a_dismissal_does_not_cover_a_year_filed_later():
    head, firm = logged_in("head"), top_firm()
    decide(head, firm.pk, "dismissal")
    Portal().file(tin=firm.tin)
    listed = head.get("/declarations/", {"show": "all", "q": firm.tin}).context["scores"]
    assert {score.fiscal_year for score, decision, _planned in listed if not decision} == {YEAR}
    assert 'value="dismissal"' in head.get(f"/declarations/firm/{firm.pk}/").text


def test_a_referred_firm_s_new_review_can_be_cleared():
    head, firm = logged_in("head"), top_firm()
    decide(head, firm.pk, "referral")
    file_for_review(firm)
    assert 'value="referral"' in head.get(f"/declarations/firm/{firm.pk}/").text
    decide(head, firm.pk, "referral")
    assert reviews(head) == 0


def test_reviews_show_on_a_sorted_list():
    file_for_review(top_firm())
    assert "Sent for review at filing" in logged_in("head").get("/declarations/?sort=name").text


def test_a_head_sees_who_dismissed_a_firm_and_overrules_it():
    head, firm = logged_in("head"), top_firm()
    controller = logged_in("controller", firm.office.name)
    decide(controller, firm.pk, "dismissal", "A friend of mine")
    for url in ("/dismissals/", f"/plans/new/?quarter={QUARTER}", f"/plans/{drafted(head).pk}/"):
        page = head.get(url).text
        assert "A friend of mine" in page, url
        assert controller.user.username in page, url
    head.post(f"/dismissals/{firm.decisions.get().pk}/overrule/", {"reason": "No ground"})
    assert top_firm() == firm
    assert "Dismissal overruled" in controller.get(f"/declarations/firm/{firm.pk}/").text
