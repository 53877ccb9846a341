import pytest

from apps.register.models import Audit, Outcome
from tests.kit import exported, file_of, load, problems, veritas

YEARLY = "tin,fiscal_year,opened_on,closed_on,recovery,case_no\n"
REPEATED = YEARLY + "1,2020,,2023-05-01,900,A\n1,2021,,2023-05-01,900,A\n"


@pytest.fixture(autouse=True)
def _declared(db):
    load("declarations", "tin,fiscal_year,segment,turnover\n1,2020,SME,1\n1,2021,SME,2\n")


def shown(*names):
    return [tuple(row[name] for name in names) for row in exported("outcomes")]


def test_a_recovery_is_the_tax_after_less_the_tax_before_and_may_be_negative():
    load("outcomes", "tin,fiscal_year,closed_on,tax_before,tax_after\n1,2020,2023-05-01,100,70.5\n")
    assert shown("recovery") == [("-29.50",)]


def test_an_open_audit_gives_way_to_its_outcome_and_does_not_come_back():
    opened = YEARLY + "1,2020,2023-01-10,,,\n"
    load("outcomes", opened)
    load("outcomes", YEARLY + "1,2020,2023-01-10,2023-05-01,7,\n")
    assert load("outcomes", opened).json["unchanged"] == 1
    assert shown("closed_on", "recovery") == [("2023-05-01", "7.00")]


def test_a_corrected_outcome_supersedes_the_old_one_which_is_kept():
    load("outcomes", YEARLY + "1,2020,,2023-05-01,700,\n")
    assert load("outcomes", YEARLY + "1,2020,,2024-02-01,300,\n").json["amended"] == 1
    assert "correction stands" in load("outcomes", YEARLY + "1,2020,,2023-05-01,700,\n").err
    assert shown("recovery") == [("300.00",)]
    assert (Audit.objects.count(), Outcome.objects.count()) == (1, 2)


def test_an_amount_repeated_over_a_case_is_ambiguous():
    result = load("outcomes", REPEATED, status=1)
    assert problems(result) == [(2, "recovery"), (3, "recovery")]
    assert "amount_is" in result.err


@pytest.mark.parametrize(
    ("mark", "rows"),
    [
        ("total", [("", "2020", "900.00")]),
        ("yearly", [("2020", "", "900.00"), ("2021", "", "900.00")]),
    ],
)
def test_amount_is_settles_a_repeated_amount(mark, rows):
    load("outcomes", REPEATED, mapping=f'[constants]\namount_is = "{mark}"')
    assert shown("fiscal_year", "first_year", "recovery") == rows
    veritas("export", "outcomes", "--out", path := file_of("", "again.xlsx"))
    assert veritas("import", "outcomes", path, "--json").json["unchanged"] == len(rows)


def test_part_of_a_total_cannot_be_corrected_alone():
    load("outcomes", "tin,first_year,last_year,closed_on,recovery\n1,2020,2021,2023-05-01,900\n")
    assert "only part" in load("outcomes", YEARLY + "1,2020,,2024-01-01,5,\n", status=1).err


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("9,2020,,2023-05-01,1,", "tin"),
        ("1,2020,2023-06-01,2023-05-01,1,", "closed_on"),
        ("1,2020,,2023-05-01,,", "recovery"),
        ("1,2020,,,5,", "closed_on"),
        ("1,2020,,2199-01-01,5,", "closed_on"),
    ],
)
def test_an_impossible_outcome_is_refused(row, column):
    assert problems(load("outcomes", f"{YEARLY}{row}\n", status=1)) == [(2, column)]


def test_recoveries_without_a_closing_column_are_not_taken_for_open_audits():
    text = "tin,fiscal_year,opened_on,Closed,recovery\n1,2020,2023-01-01,2023-05-01,5\n"
    assert problems(load("outcomes", text, status=1)) == [(2, "recovery")]
