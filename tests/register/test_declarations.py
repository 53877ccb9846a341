"""Importing and exporting declarations in our own column names."""

import random
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.register.models import Batch, Declaration, Taxpayer
from tests.kit import exported, file_of, load, problems, rows_of, veritas

pytestmark = pytest.mark.usefixtures("db")
HEAD = "tin,fiscal_year,segment,turnover\n"
NUMBERED = "tin,fiscal_year,segment,turnover,version,filed_on\n"
MIXED = HEAD + "1,2022,SME,10\n2,22nd,SME,ten\n,2022,SME,5\n4,2022,XL,5\n5,2022,SME,\n"


def turnover():
    return [row["turnover"] for row in exported("declarations")]


def test_an_empty_account_stays_unknown_and_leading_zeros_stay():
    load("declarations", " TIN ,Fiscal Year,SEGMENT,Turnover,cash\n007,2022,sme,0,\n7,2022,LT,,1\n")
    rows = exported("declarations")
    assert [(row["tin"], row["segment"], row["turnover"], row["cash"]) for row in rows] == [
        ("007", "SME", "0.00", ""),
        ("7", "LT", "", "1.00"),
    ]


def test_bad_rows_are_all_reported_and_nothing_is_stored():
    result = load("declarations", MIXED, status=1)
    assert problems(result) == [
        (3, "fiscal_year"),
        (3, "turnover"),
        (4, "tin"),
        (5, "segment"),
        (6, ""),
    ]
    assert "row 3, column turnover: 'ten' is not a number" in result.err
    assert not Taxpayer.objects.exists()


def test_skip_invalid_loads_the_rest_and_writes_rejects_that_import_once_corrected():
    result = load("declarations", MIXED, "--skip-invalid").json
    assert (result["new"], result["rejected"]) == (1, 4)
    rejects = Path(result["rejects"][0]["path"]).read_text()
    assert [row["rejected_row"] for row in rows_of(rejects)] == ["3", "4", "5", "6"]
    load("declarations", rejects.replace('"XL"', '"LT"'), "--skip-invalid")
    assert [row["tin"] for row in exported("declarations")] == ["1", "4"]


def test_a_dry_run_stores_nothing():
    result = load("declarations", HEAD + "1,2022,SME,10\n2,2022,SME,5.5\n", "--dry-run").json
    assert (result["new"], result["totals"]["turnover"]["total"]) == (2, "15.50")
    assert not Batch.objects.exists()


def test_importing_twice_changes_nothing():
    load("declarations", HEAD + "1,2022,SME,10\n")
    assert load("declarations", HEAD + "1,2022,SME,10.00\n").json["unchanged"] == 1
    assert Declaration.objects.count() == 1


def test_an_old_extract_cannot_undo_an_amendment():
    load("declarations", HEAD + "1,2022,SME,10\n")
    assert load("declarations", HEAD + "1,2022,SME,20\n").json["amended"] == 1
    assert "amendment stands" in load("declarations", HEAD + "1,2022,SME,10\n").err
    assert turnover() == ["20.00"]
    assert [row["version"] for row in exported("declarations", "--all-versions")] == ["1", "2"]


def test_earlier_figures_return_when_they_are_dated_later():
    load("declarations", NUMBERED + "1,2022,SME,10,,2023-04-01\n1,2022,SME,20,,2023-05-01\n")
    load("declarations", NUMBERED + "1,2022,SME,10,,2023-06-01\n")
    assert turnover() == ["10.00"]


def test_a_lower_version_that_arrives_late_does_not_become_current():
    load("declarations", NUMBERED + "1,2022,SME,20,2,\n")
    assert "earlier versions: 1" in load("declarations", NUMBERED + "1,2022,SME,10,1,\n").err
    assert turnover() == ["20.00"]


def test_a_stored_version_with_other_figures_is_refused():
    load("declarations", NUMBERED + "1,2022,SME,10,1,\n")
    assert problems(load("declarations", NUMBERED + "1,2022,SME,11,1,\n", status=1)) == [
        (2, "version")
    ]


def test_two_rows_for_one_year_must_be_told_apart():
    result = load("declarations", HEAD + "1,2022,SME,10\n1,2022,SME,20\n", status=1)
    assert problems(result) == [(2, "fiscal_year"), (3, "fiscal_year")]


def test_segment_is_optional_for_a_known_taxpayer_only():
    load("declarations", HEAD + "1,2021,LT,10\n")
    result = load("declarations", HEAD + "1,2022,,10\n2,2022,,10\n", "--skip-invalid")
    assert problems(result) == [(3, "segment")]
    assert [row["segment"] for row in exported("declarations")] == ["LT", "LT"]


def test_unused_columns_are_named():
    result = load("declarations", "tin,fiscal_year,segment,cash,turnovr\n1,2022,SME,1,2\n")
    assert "Columns not used: turnovr" in result.err


def test_a_taxpayer_file_changes_only_what_it_fills():
    load("declarations", "tin,fiscal_year,segment,cash,name,office\n1,2022,SME,1,Acme,North\n")
    load("taxpayers", "tin,name,status\n1,,Exempt\n")
    (row,) = exported("taxpayers")
    assert (row["name"], row["office"], row["status"]) == ("Acme", "North", "exempt")


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_an_export_imports_again_unchanged_here_and_in_a_new_install(form, database):
    load(
        "declarations",
        "tin,fiscal_year,segment,name,activity_code,filed_on,turnover,cash,x_rate\n"
        "001,2022,SME,=1+1,0111,2023-04-01,999999999999999.99,-0.01,0.125\n"
        '002,2022,LT,"Été, ""Inc""",,,1234.5,,1e-7\n',
    )
    before, path = exported("declarations"), file_of("", f"out.{form}")
    veritas("export", "declarations", "--out", path)
    assert veritas("import", "declarations", path, "--json").json["unchanged"] == 2
    database.restore("empty")
    veritas("import", "declarations", path)
    assert exported("declarations") == before
    assert Taxpayer.objects.get(tin="001").name == "=1+1"


def test_a_name_never_becomes_a_formula():
    load("declarations", "tin,fiscal_year,segment,name,cash\n1,2022,SME,=1+1,-5\n")
    veritas("export", "declarations", "--out", path := file_of("", "out.xlsx"))
    cell = openpyxl.load_workbook(path).active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    (row,) = exported("declarations")
    assert (row["name"], row["cash"]) == ("'=1+1", "-5.00")


def test_a_currency_with_three_decimals_keeps_them_and_cannot_change_afterwards():
    veritas("settings", "currency_code=KWD")
    load("declarations", HEAD + "1,2022,SME,1.2345\n")
    assert turnover() == ["1.235"]
    assert "before the first import" in veritas("settings", "currency_code=EUR", status=1).err


@settings(max_examples=10)
@given(st.lists(st.decimals(-(10**14), 10**14, places=4), min_size=1, max_size=40))
def test_amounts_are_stored_exactly_and_rounded_half_away_from_zero(database, amounts):
    database.restore("empty")
    load("declarations", HEAD + "".join(f"{n:03},2022,SME,{a:f}\n" for n, a in enumerate(amounts)))
    wanted = [amount.quantize(Decimal("0.01"), ROUND_HALF_UP) for amount in amounts]
    assert list(map(Decimal, turnover())) == wanted


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["import", "declarations", "nowhere.csv"], "No such file"),
        (["export", "declarations", "--out", "list.pdf"], ".csv or .xlsx"),
        (["score"], "no active model"),
        (["train"], "Nothing was trained"),
        (["backtest"], "No year can be back-tested"),
    ],
)
def test_a_failure_is_a_message(arguments, said):
    assert said in veritas(*arguments, status=1).err


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_indicators_of_any_size_are_exported_plainly_and_import_unchanged(db, tmp_path, form):
    generator = random.Random(0)
    values = [
        1 / 7,
        1e11,
        -1e-7,
        *(generator.random() * 10 ** generator.randint(-20, 17) for _ in range(200)),
    ]
    rows = "".join(f"t{at},2022,SME,{value!r}\n" for at, value in enumerate(values))
    load("declarations", f"tin,fiscal_year,segment,x_ratio\n{rows}")
    assert not any("e" in row["x_ratio"] for row in exported("declarations"))
    veritas("export", "declarations", "--out", path := tmp_path / f"again.{form}")
    assert veritas("import", "declarations", path, "--json").json["unchanged"] == len(values)
