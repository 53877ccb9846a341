"""`plan` and `whatif`."""

from datetime import date, timedelta

import openpyxl
import pytest

from apps.planning.models import Plan
from tests.kit import QUARTER, exported, file_of, load, planned, veritas, written

pytestmark = pytest.mark.usefixtures("trained")
BRIEF = ("--segment", "SME", "--quarter", QUARTER, "--capacity", 40)


def everyone():
    return {row["tin"]: row for row in planned("--strategy", "largest", capacity=10_000)}


def test_a_list_has_one_case_for_each_taxpayer_in_a_stable_order():
    rows = planned(capacity=40)
    assert [row["rank"] for row in rows] == [str(rank) for rank in range(1, 41)]
    assert len({row["tin"] for row in rows}) == 40
    assert [row["source"] for row in rows].count("random") == 2
    money = [float(row["expected_recovery"]) for row in rows]
    assert money == sorted(money, reverse=True)
    assert all(row["reasons"] for row in rows)
    assert planned(capacity=40) == rows


def test_a_case_adds_up_its_years_and_leaves_out_those_audited():
    scores = {(row["tin"], row["fiscal_year"]): row for row in exported("scores")}
    audited = {
        (row["tin"], str(year))
        for row in exported("outcomes")
        for year in range(
            int(row["fiscal_year"] or row["first_year"]),
            int(row["fiscal_year"] or row["last_year"]) + 1,
        )
    }
    for tin, row in everyone().items():
        keys = [(tin, year) for year in row["years"].split("; ")]
        assert not audited.intersection(keys)
        total = sum(float(scores[key]["expected_recovery"]) for key in keys)
        assert float(row["expected_recovery"]) == pytest.approx(total, abs=0.05)


def test_expiry_counts_from_the_quarter():
    year = date.today().year + 3
    rows = written("plan", *BRIEF, "--quarter", f"{year}Q4")
    assert {(row["years"], row["expires_on"]) for row in rows} == {(str(year - 5), f"{year}-12-31")}


def test_each_rule_of_eligibility_leaves_its_firm_out_and_counts_it():
    inactive, exempt, opened, quiet = list(everyone())[:4]
    before, lately = Plan.objects.first().counts["left_out"], date.today() - timedelta(days=3)
    load("taxpayers", f"tin,status\n{inactive},inactive\n{exempt},exempt\n")
    load(
        "outcomes",
        "tin,fiscal_year,opened_on,closed_on,recovery\n"
        f"{opened},2001,{lately},,\n{quiet},2001,,{lately},0\n",
    )
    assert not {inactive, exempt, opened, quiet} & set(everyone())
    after = Plan.objects.first().counts["left_out"]
    for rule in ("inactive", "exempt", "under_audit", "recent_no_change"):
        assert after[rule] == before[rule] + 1


def test_too_few_qualify_unless_the_list_is_filled():
    options = ("--threshold", 10**9, "--random-share", 0)
    assert planned(*options) == []
    assert [row["below_threshold"] for row in planned(*options, "--fill")] == ["true"] * 20


def test_the_seed_decides_the_random_cases_whatever_the_strategy():
    def drawn(*options):
        rows = planned("--random-share", 0.5, *options)
        return {row["tin"] for row in rows if row["source"] == "random"}

    assert drawn("--seed", 1) == drawn("--seed", 1, "--strategy", "cascade") != drawn("--seed", 2)


@pytest.mark.parametrize("segment", ["SME", "LT"])
def test_what_if_and_plan_give_the_same_figures(segment):
    brief = (*BRIEF, "--segment", segment)
    rows = veritas("whatif", *brief, "--thresholds", "500,60000", "--json").json["rows"]
    assert len(rows) == 8
    for row in rows:
        options = ("--strategy", row["strategy"], "--threshold", row["threshold"])
        plan = veritas("plan", *brief, *options, "--out", file_of(""), "--json").json
        assert {name: plan[name] for name in row} == row
        assert row["low"] <= row["expected_recovery"] <= row["high"]


def test_a_workbook_has_its_parameters_and_says_that_it_is_a_draft():
    veritas("plan", *BRIEF, "--out", path := file_of("", "list.xlsx"))
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Audit list (DRAFT)", "Parameters", "For reading (DRAFT)"]
    assert dict(book["Parameters"].values)["Quarter"] == QUARTER
    assert book.active.max_row == 41


def test_more_firms_than_a_query_can_list_give_the_same_results(trained, monkeypatch, tmp_path):
    before = planned()
    for module in ("apps.register.reader", "apps.intake.known"):
        monkeypatch.setattr(f"{module}.MOST_LISTED_FIRMS", 5)
    assert planned() == before
    for kind in ("declarations", "outcomes"):
        veritas("export", kind, "--out", path := tmp_path / f"{kind}.csv")
        again = veritas("import", kind, path, "--json").json
        assert (again["new"], again["amended"]) == (0, 0)
        assert again["unchanged"] > 100


def test_a_list_keeps_to_the_years_asked_for(trained):
    year = date.today().year - 2
    assert {row["years"] for row in planned("--year", year, "--fill")} == {str(year)}
