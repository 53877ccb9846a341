"""An audit is one record, which is revised whole and counted once on every page."""

from datetime import date, timedelta

import pytest

from apps.core.models import Event
from apps.planning.models import Case, Plan
from apps.register.models import Taxpayer
from tests.kit import exported, load, logged_in, veritas
from tests.pages import approved, close, decide, drafted, submit_and_approve

pytestmark = pytest.mark.usefixtures("trained")
TODAY = date.today()
HEAD = "tin,fiscal_year,opened_on,closed_on,recovery,case_no,source\n"


def long_case(plan):
    return next(case for case in plan.cases.filter(source="model") if len(case.years) > 2)


def results(segment="SME"):
    return logged_in("director").get("/results/", {"segment": segment}).context


def audits_by_source(segment="SME"):
    return {str(row["label"]): row["audits"] for row in results(segment)["sources"]}


def outcomes_of(case, *names):
    rows = (row for row in exported("outcomes") if row["tin"] == case.taxpayer.tin)
    return [
        tuple(row[name] for name in names)
        for row in rows
        if int(row["fiscal_year"] or row["first_year"]) in case.years
    ]


def test_a_correction_takes_back_a_year_that_was_entered_by_mistake():
    head, case = logged_in("head"), long_case(approved())
    first, second, third = case.years[:3]
    close(head, case, {first: 1_000, second: 5_000})
    close(head, case, {first: 1_000, third: 5_000})
    assert results()["plans"][0]["actual"] == 6_000
    assert "6,000.00" in head.get(f"/plans/{case.plan_id}/").text
    assert outcomes_of(case, "fiscal_year") == [(str(first),), (str(third),)]
    page = head.get(f"/declarations/firm/{case.taxpayer_id}/")
    assert second not in page.context["dossier"].audited_years
    assert f"<td>{first}, {third}<small>" in page.text


def test_a_correction_starts_from_the_hours_and_dates_on_record():
    head, case, day = logged_in("head"), long_case(approved()), TODAY - timedelta(days=40)
    close(head, case, {case.years[0]: 1_000}, day, hours=30)
    form = head.form(f"/cases/{case.pk}/outcome/")
    assert (form["closed_on"], float(form["hours"])) == (str(day), 30)
    assert form.send(**{f"year_{case.years[0]}": "1 250,50"}).status_code == 302
    assert outcomes_of(case, "closed_on", "recovery") == [(str(day), "1250.50")]


def test_a_later_correction_is_the_same_audit():
    head, case, before = logged_in("head"), long_case(approved()), audits_by_source()
    close(head, case, dict.fromkeys(case.years[:2], 100), TODAY - timedelta(days=1))
    close(head, case, {case.years[0]: 100, case.years[2]: 200}, TODAY)
    assert audits_by_source()["Model"] == before.get("Model", 0) + 1


def test_a_case_number_tells_audits_apart_whatever_their_closing_days():
    load("declarations", "tin,fiscal_year,segment,cash\nA,2020,SME,1\nB,2020,SME,1\n")
    before = audits_by_source()
    load(
        "outcomes",
        HEAD + "A,2019,,2023-05-01,1,ONE,random\nA,2020,,2023-05-09,2,ONE,random\n"
        "B,2019,,2023-05-01,1,TWO,officer\nB,2020,,2023-05-01,2,THREE,officer\n",
    )
    after = audits_by_source()
    assert [after[name] - before.get(name, 0) for name in ("Random", "Officer")] == [1, 2]


def test_an_outcome_dated_before_the_quarter_closes_its_case():
    head, case = logged_in("head"), long_case(approved())
    close(head, case, {case.years[0]: 900}, case.plan.period.start - timedelta(days=20))
    assert Case.objects.get(pk=case.pk).state == "closed"
    assert results()["plans"][0]["actual"] == 900


def test_a_total_is_corrected_to_some_of_its_years():
    head, cases = logged_in("head"), approved().cases.all()
    case = next(each for each in cases if each.years[-1] - each.years[0] == len(each.years) - 1 > 0)
    assert close(head, case, {}, total=9_000).status_code == 302
    assert close(head, case, {case.years[0]: 4_000}).status_code == 302
    assert outcomes_of(case, "fiscal_year", "recovery") == [(str(case.years[0]), "4000.00")]


def test_an_audit_stays_in_the_segment_that_it_opened_in():
    load("declarations", "tin,fiscal_year,segment,cash\nA,2020,SME,1\n")
    load("outcomes", HEAD + "A,2020,,2023-05-01,1,,random\n")
    before = audits_by_source(), audits_by_source("LT")
    load("declarations", "tin,fiscal_year,segment,cash\nA,2021,LT,1\n")
    assert Taxpayer.objects.get(tin="A").segment == "LT"
    assert (audits_by_source(), audits_by_source("LT")) == before


def test_a_draft_does_not_move_the_estimate_of_under_reporting():
    head = logged_in("head")
    veritas("settings", "random_share=50%")
    for case in approved(capacity=24).cases.filter(source="random"):
        close(head, case, {case.years[0]: 100 * case.rank})
    veritas("score")
    before = results()["population"]
    drafted(head, years=TODAY.year - 2)
    assert before["eligible"]
    assert results()["population"] == before


def test_a_refund_is_shown_and_a_forecast_is_of_the_years_audited():
    head, plan = logged_in("head"), approved()
    part = long_case(plan)
    other = plan.cases.exclude(pk=part.pk).first()
    close(head, part, {part.years[0]: 700})
    (row,) = results()["plans"]
    scores = (score for score in exported("scores") if score["tin"] == part.taxpayer.tin)
    of_the_year = next(score for score in scores if int(score["fiscal_year"]) == part.years[0])
    assert row["forecast"].expected == pytest.approx(float(of_the_year["expected_recovery"]), 0.01)
    close(head, other, {other.years[0]: -50})
    assert "Refunds of 50.00 leave 650.00" in head.get(f"/plans/{plan.pk}/").text


def test_who_worked_on_a_plan_does_not_rest_on_the_log_s_wording(monkeypatch):
    head = logged_in("head")
    monkeypatch.setattr(Plan, "__str__", lambda plan: f"liste {plan.pk}")
    plan = drafted(head)
    logged_in("head", name="other").post(f"/plans/{plan.pk}/submit/")
    assert Event.objects.filter(subject=f"liste {plan.pk}").exists()
    monkeypatch.undo()
    head.user.role = "director"
    head.user.save()
    assert "another director" in head.post(f"/plans/{plan.pk}/decide/", {"approve": ""}).text


def test_a_case_is_tied_to_its_referral_and_not_to_its_wording():
    head = logged_in("head")
    firm = drafted(head).cases.filter(source="model").last().taxpayer
    decide(head, firm.pk, "referral", "A tip")
    plan = drafted(head)
    decide(head, firm.pk, "withdraw")
    decide(head, firm.pk, "referral", "A better tip")
    submit_and_approve(plan)
    head.post(f"/plans/{plan.pk}/end/", {"release": ""})
    assert firm.decisions.get(standing=True).reason == "A better tip"


def test_a_hundred_recoveries_of_fifteen_digits_add_up():
    plan = approved(capacity=100, fill="on")
    rows = (
        f"{case.taxpayer.tin},{case.years[0]},,{TODAY},{'9' * 15},,\n" for case in plan.cases.all()
    )
    load("outcomes", HEAD + "".join(rows))
    assert "99,999,999,999,999,900.00" in logged_in("head").get(f"/plans/{plan.pk}/").text
    assert results()["plans"][0]["closed"] == 100


def test_an_import_names_a_recovery_that_is_out_of_line_with_its_firm():
    sized = [row for row in exported("declarations") if row["total_assets"]]
    audited = {row["tin"] for row in exported("outcomes")}
    usual, wrong = list({r["tin"]: r for r in sized if r["tin"] not in audited}.values())[:2]
    rows = (
        f"{row['tin']},{row['fiscal_year']},,{TODAY},{float(row['total_assets']) * share:.2f},,\n"
        for row, share in ((usual, 0.01), (wrong, 10))
    )
    notices = load("outcomes", HEAD + "".join(rows)).json["notices"]
    (notice,) = [text for text in notices if "out of line" in text]
    assert wrong["tin"] in notice
    assert usual["tin"] not in notice


@pytest.mark.parametrize("case_no", ["", "A-1"])
def test_an_old_extract_does_not_undo_a_correction_that_has_more_details(case_no):
    head, case = logged_in("head"), long_case(approved())
    first, second = case.years[:2]
    close(head, case, {first: 1_000, second: 5_000}, TODAY, hours=12)
    close(head, case, {first: 1_000, second: 500}, TODAY, hours=12)
    rows = (
        f"{case.taxpayer.tin},{year},{TODAY},{TODAY},{amount},{case_no},\n"
        for year, amount in ((first, 1_000), (second, 5_000))
    )
    assert "correction stands" in load("outcomes", HEAD + "".join(rows)).err
    assert results()["plans"][0]["actual"] == 1_500


def test_a_file_s_total_for_a_typed_audit_is_the_same_audit_though_its_dates_differ():
    head, case = logged_in("head"), long_case(approved())
    first, second = case.years[:2]
    head.post(f"/cases/{case.pk}/open/", {"opened_on": TODAY - timedelta(days=2)})
    close(head, case, {first: 1_000, second: 2_000}, yesterday := TODAY - timedelta(days=1))
    before = audits_by_source()
    row = f"{case.taxpayer.tin},{first},{second},{yesterday},{TODAY},3000,Q9,model\n"
    load("outcomes", HEAD.replace("fiscal_year", "first_year,last_year") + row)
    assert (audits_by_source(), results()["plans"][0]["actual"]) == (before, 3_000)


def test_a_stale_correction_shows_and_keeps_the_other_one():
    head, case = logged_in("head"), long_case(approved())
    first, second = (f"year_{year}" for year in case.years[:2])
    close(head, case, dict.fromkeys(case.years[:2], 1_000))
    one, other = (head.form(f"/cases/{case.pk}/outcome/") for _ in range(2))
    one.send(**{first: 9_000, "hours": 30})
    refused = other.send(**{second: 2_600})
    assert "was changed meanwhile, to: 9000.00" in refused.text
    other.shown_again(refused).send()
    assert case.audits.values_list("recovery", "hours").get() == (11_600_00, 30)


def test_an_audit_typed_on_the_wrong_firm_is_taken_back():
    head, case, before = logged_in("head"), approved().cases.first(), audits_by_source()
    close(head, case, {case.years[0]: 900})
    page = head.post(f"/cases/{case.pk}/take-back/", {"reason": "The wrong firm"}, follow=True)
    assert "(recovery: 900.00) was taken back: The wrong firm" in page.text
    assert Case.objects.values_list("state", "reserved").get(pk=case.pk) == (case.state, True)
    assert (audits_by_source(), outcomes_of(case, "recovery")) == (before, [])


def test_a_closed_case_and_its_money_stay_with_their_office_when_the_firm_moves():
    plan = approved()
    case = plan.cases.filter(office_name="Capital").first()
    load("taxpayers", f"tin,office\n{case.taxpayer.tin},North\n")
    capital, north = logged_in("head", "Capital"), logged_in("head", "North")
    close(capital, case, {case.years[0]: 900})
    assert [row["actual"] for row in capital.get("/results/").context["plans"]] == [900]
    assert north.get("/results/").context["plans"] == []
    assert case.audits.get().office.name == "Capital"
    assert capital.get(f"/declarations/firm/{case.taxpayer_id}/").status_code == 200
