"""A plan keeps its cases, its firms and its limits, and says what has changed."""

import io
from datetime import date

import openpyxl
import pytest
from django.utils import translation

from apps.core.models import Office, Policy
from apps.planning.models import Case, Plan
from apps.planning.quarters import Quarter
from apps.register.models import Taxpayer
from tests.kit import QUARTER, load, logged_in, person, veritas
from tests.pages import OFFICE, approved, decide, drafted, submit_and_approve

pytestmark = pytest.mark.usefixtures("trained")
MARKS = ("taxpayer", "years", "source", "note", "below_threshold", "inclusion", "assignee")


def firms(plan):
    return set(plan.cases.exclude(rank=None).values_list("taxpayer", flat=True))


def carried_over(plan):
    logged_in("head").post(f"/plans/{plan.pk}/end/", {"carry": ""})
    return Plan.objects.first()


def workbook(client, plan):
    return openpyxl.load_workbook(io.BytesIO(client.get(f"/plans/{plan.pk}/list.xlsx").getvalue()))


def test_carrying_over_loses_no_case_year_or_mark():
    head, year = logged_in("head"), date.today().year - 2
    outsider = next(
        c for c in drafted(head, capacity=200, fill="on").cases.all()[150:] if len(c.years) > 1
    )
    plan = drafted(head, years=year, threshold=10**9, fill="on", quarter=f"{year + 2}Q1")
    Case.objects.filter(plan=plan).update(expires_on=date(year + 9, 1, 1))
    head.post(f"/plans/{plan.pk}/add/", {"tin": outsider.taxpayer.tin, "reason": "A tip"})
    Case.objects.filter(plan=plan).update(expires_on=date(year + 9, 1, 1))
    submit_and_approve(plan)
    before = sorted(plan.cases.values_list(*MARKS))
    assert plan.cases.filter(below_threshold=True).exists()
    assert sorted(carried_over(plan).cases.values_list(*MARKS)) == before


def test_carrying_over_says_which_cases_it_left_and_why():
    plan, head = approved(), logged_in("head")
    case = plan.cases.first()
    load("taxpayers", f"tin,status\n{case.taxpayer.tin},exempt\n")
    veritas("score")
    assert "It is now exempt" in head.get(f"/plans/{plan.pk}/end/").text
    assert firms(carried_over(plan)) == firms(plan) - {case.taxpayer_id}
    assert "It is now exempt" in head.get(f"/plans/{plan.pk}/").text


def test_carried_cases_stay_reserved_and_go_back_if_their_draft_is_discarded():
    plan, head = approved(), logged_in("head")
    states = list(plan.cases.values_list("state", "reserved", "assignee"))
    following = carried_over(plan)
    assert not firms(following) & firms(drafted(logged_in("head", name="other")))
    assert f'href="/plans/{following.pk}/"' in head.get(f"/plans/{plan.pk}/").text
    head.post(f"/plans/{following.pk}/discard/")
    assert list(plan.cases.values_list("state", "reserved", "assignee")) == states


def test_a_returned_carried_plan_keeps_its_firms():
    following = carried_over(approved())
    logged_in("head").post(f"/plans/{following.pk}/submit/")
    logged_in("director").post(f"/plans/{following.pk}/decide/", {"reason": "Later"})
    assert not following.cases.filter(reserved=False).exists()


def test_a_capacity_too_small_for_any_case_is_named_as_the_cause():
    asked = {"quarter": QUARTER, "unit": "hours", "capacity": 1}
    page = logged_in("head").get("/plans/new/", asked)
    assert "more hours than the capacity" in page.text
    assert "lower the threshold" not in page.text


def test_every_step_shows_hours_totals_and_the_limits_that_are_passed():
    head = logged_in("head")
    extra = drafted(head, capacity=30).cases.filter(source="model").last().taxpayer
    plan = drafted(head, capacity=5)
    head.post(f"/plans/{plan.pk}/add/", {"tin": extra.tin, "reason": "A tip"})
    hours = sum(len(case.years) for case in plan.cases.all()) * plan.counts["hours_a_year"]
    pages = [head.get(f"/plans/{plan.pk}/{step}") for step in ("", "submit/")]
    head.post(f"/plans/{plan.pk}/submit/")
    for page in [*pages, logged_in("director").get(f"/plans/{plan.pk}/decide/")]:
        assert "has 6 cases, over its capacity of 5" in page.text
        assert f"<dd>{hours:,.0f}" in page.text
        assert f"<th>{extra.office}</th>" in page.text
        assert f"<th>{plan.cases.first().sector}</th>" in page.text


def test_approval_checks_eligibility_again():
    head, director = logged_in("head"), logged_in("director")
    plan = drafted(head)
    head.post(f"/plans/{plan.pk}/submit/")
    firm = plan.cases.first().taxpayer
    load("taxpayers", f"tin,status\n{firm.tin},exempt\n")
    refused = director.post(f"/plans/{plan.pk}/decide/", {"approve": ""})
    assert (refused.status_code, "It is now exempt" in refused.text) == (409, True)
    director.post(f"/plans/{plan.pk}/decide/", {"approve_the_rest": ""})
    assert (Plan.objects.get().state, firm.pk in firms(plan)) == ("approved", False)


def test_a_dismissal_made_after_drafting_is_shown_and_stands():
    head = logged_in("head")
    plan = drafted(head)
    firm = plan.cases.filter(source="model").first().taxpayer
    decide(head, firm.pk, "dismissal", "Explained by a merger")
    refused = head.post(f"/plans/{plan.pk}/submit/")
    assert "Explained by a merger" in refused.text
    head.post(f"/plans/{plan.pk}/submit/", {"drop_conflicts": ""})
    logged_in("director").post(f"/plans/{plan.pk}/decide/", {"approve": ""})
    assert (firm.decisions.get().standing, firm.pk in firms(plan)) == (True, False)


def test_sharing_out_leaves_an_opened_audit_with_its_controller():
    plan, head = approved(), logged_in("head")
    case = plan.cases.exclude(assignee=None).first()
    head.post(f"/cases/{case.pk}/open/", {"opened_on": plan.period.start})
    person("controller", OFFICE, name="newcomer")
    head.post(f"/plans/{plan.pk}/cases/", {"all": "on"})
    assert Case.objects.get(pk=case.pk).assignee == case.assignee


def test_a_case_stays_with_its_controller_when_the_firm_moves():
    case = approved().cases.exclude(assignee=None).first()
    load("taxpayers", f"tin,office\n{case.taxpayer.tin},Coast\n")
    controller = logged_in("controller", OFFICE)
    assert case.taxpayer.tin in controller.get("/cases/").text
    assert controller.get(f"/declarations/firm/{case.taxpayer_id}/").status_code == 200


def test_a_returned_plan_is_drafted_again_with_the_head_s_changes():
    head = logged_in("head")
    added, other = (
        c.taxpayer for c in drafted(head, capacity=90).cases.filter(source="model")[70:72]
    )
    plan = drafted(head)
    removed = plan.cases.filter(source="model").first()
    head.post(f"/plans/{plan.pk}/add/", {"tin": added.tin, "reason": "A tip"})
    head.post(f"/plans/{plan.pk}/cases/", {"case": removed.pk, "remove": "", "reason": "Closed"})
    head.post(f"/plans/{plan.pk}/submit/")
    logged_in("director").post(f"/plans/{plan.pk}/decide/", {"reason": "Use the new model"})
    veritas("train", "--seed", 4, "--promote")
    assert head.form(f"/plans/{plan.pk}/redraft/").send(capacity=10).status_code == 302
    plan.refresh_from_db()
    assert (plan.model_set_id, len(firms(plan))) == (2, 10)
    assert (added.pk in firms(plan), removed.taxpayer_id in firms(plan)) == (True, False)
    assert (
        head.post(f"/plans/{plan.pk}/add/", {"tin": other.tin, "reason": "Too"}).status_code == 302
    )


def test_a_workbook_has_a_sheet_for_people():
    head, offices = logged_in("head"), Office.objects.order_by("name")[:2]
    extra = drafted(head, capacity=200).cases.filter(office_name=offices[0].name).last().taxpayer
    plan = drafted(head, **{f"office_{office.pk}": 3 for office in offices})
    controller = person("controller", offices[0].name)
    head.post(f"/plans/{plan.pk}/add/", {"tin": extra.tin, "reason": "A tip"})
    head.post(f"/plans/{plan.pk}/cases/", {"all": "on"})
    book = workbook(head, plan)
    headings, *rows = book.worksheets[-1].values
    added = dict(zip(headings, rows[-1], strict=True))
    assert (added["Controller"], added["Officer’s reason"]) == (controller.username, "A tip")
    assert dict(book["Parameters"].values)["Offices"] == f"{offices[0]} 3; {offices[1]} 3"
    assert "p_noncompliant" in next(book.worksheets[0].values)


@pytest.mark.parametrize(("number", "warned"), [(1, False), (4, True)])
def test_only_a_year_s_last_two_quarters_warn_of_its_expiry(number, warned):
    head = logged_in("head")
    plan = drafted(head, quarter=str(Quarter(date.today().year, number)))
    assert ("about to expire" in head.get(f"/plans/{plan.pk}/").text) == warned


def test_a_national_head_is_offered_a_capacity_for_each_office():
    offered = logged_in("head").form("/plans/new/").values
    assert {f"office_{office.pk}" for office in Office.objects.all()} <= set(offered)


def test_switching_the_segment_keeps_the_quarter():
    quarter = Quarter.parse(QUARTER).plus(3)
    page = logged_in("head").get("/plans/new/", {"quarter": str(quarter)})
    assert f"?segment=LT&amp;quarter={quarter}" in page.text


def test_an_office_is_not_told_the_national_totals_whatever_their_wording(monkeypatch):
    plan = approved(capacity=60)
    monkeypatch.setattr("apps.planning.exports.LEFT_OUT", {"expired": "périmés"})
    with translation.override("fr"):
        told = dict(workbook(logged_in("head", "Coast"), plan)["Parameters"].values)
    assert told["Offices"] == "Coast"
    assert not [name for name in told if "périmés" in name or "recovery" in name.lower()]
    assert f"{plan.expected:,.2f}" not in told.values()


def test_the_builder_takes_thousands_of_offices_and_sectors():
    Office.objects.bulk_create(Office(name=f"Office {number}") for number in range(2_000))
    sectors = Policy.current().sector_table | {f"Sector {n}": [f"9{n:05}"] for n in range(10_000)}
    Policy.objects.update(sector_table=sectors, revision=99)
    form = logged_in("head").form(f"/plans/new/?quarter={QUARTER}")
    assert len(form.values) < 30
    assert form.send(office="Coast: 4", most="Sales: 1").status_code == 302
    assert set(Taxpayer.objects.filter(cases__rank__gt=0).values_list("office__name")) == {
        ("Coast",)
    }


def test_a_moved_firm_s_case_is_assigned_in_its_office_or_passed_to_the_new_one():
    plan = approved()
    case = plan.cases.filter(office_name="Coast").first()
    load("taxpayers", f"tin,office\n{case.taxpayer.tin},North\n")
    coast, north = person("controller", "Coast"), person("controller", "North")
    logged_in("head", "Coast").post(f"/plans/{plan.pk}/cases/", {"all": "on"})
    assert Case.objects.get(pk=case.pk).assignee == coast
    logged_in("head").post(f"/plans/{plan.pk}/cases/", {"case": case.pk, "assignee": north.pk})
    assert case.taxpayer.tin in logged_in("controller", "North").get("/cases/").text


def test_drafting_a_carried_plan_again_keeps_its_capacity_and_a_closed_case_s_forecast():
    following = carried_over(approved())
    case = following.cases.first()
    load(
        "outcomes",
        f"tin,fiscal_year,closed_on,recovery\n{case.taxpayer.tin},{case.years[0]},{date.today()},9\n",
    )
    veritas("score")
    assert logged_in("head").form(f"/plans/{following.pk}/redraft/").send().status_code == 302
    assert len(firms(following)) == 20
    again = following.cases.get(taxpayer=case.taxpayer)
    assert (again.state, again.expected, again.recovery) == ("closed", case.expected, 9_00)
