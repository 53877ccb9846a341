"""Files as people save them, and mappings."""

import io
from datetime import date

import pandas as pd
import pytest
import xlwt

from tests.kit import exported, file_of, load, problems, veritas
from tests.pages import approved

HEADER = ["tin", "name", "fiscal_year", "segment", "filed_on", "net\nprofit"]
ROWS = [
    ["007", "Café", 2021, "SME", date(2022, 4, 3), 1234.56],
    ["008", "Été", 2021, "LT", date(2022, 5, 1), -0.1],
]
SHEET = [["Returns for 2021"], [], HEADER, ROWS[0], [], ROWS[1], ["Total", *[None] * 4, 1234.46]]


def shown(names):
    return [[row[name] for name in names.split()] for row in exported("declarations")]


def as_text(delimiter, encoding):
    return (
        pd.DataFrame(SHEET, dtype=object)
        .to_csv(sep=delimiter, header=False, index=False, lineterminator="\r\n")
        .encode(encoding)
    )


def as_workbook(engine, **sheets):
    with pd.ExcelWriter(stream := io.BytesIO(), engine=engine) as book:
        for title, rows in (sheets or {"Returns": SHEET}).items():
            pd.DataFrame(rows, dtype=object).to_excel(
                book, sheet_name=title, header=False, index=False
            )
    return stream.getvalue()


def as_xls():
    book = xlwt.Workbook()
    sheet, day = book.add_sheet("Returns"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for row, cells in enumerate(SHEET):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, *[day] * isinstance(cell, date))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


FORMS = {
    "commas": lambda: as_text(",", "utf-8"),
    "semicolons with a mark": lambda: as_text(";", "utf-8-sig"),
    "tabs in UTF-16": lambda: as_text("\t", "utf-16"),
    "code page": lambda: as_text(";", "cp1252"),
    "xlsx": lambda: as_workbook("xlsxwriter"),
    "ods": lambda: as_workbook("odf"),
    "xls": as_xls,
    "parquet": lambda: pd.DataFrame(ROWS, columns=HEADER).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_rows(db, form):
    load("declarations", FORMS[form]())
    assert shown("tin name filed_on net_profit") == [
        ["007", "Café", "2022-04-03", "1234.56"],
        ["008", "Été", "2022-05-01", "-0.10"],
    ]


@pytest.mark.parametrize("by_setting", [True, False])
def test_arabic_in_its_code_page(db, by_setting):
    if by_setting:
        veritas("settings", "encoding=cp1256")
    mapping = 'encoding = "cp1256"\n' * (not by_setting) + '[columns]\nname = "الاسم"'
    load(
        "declarations",
        "tin,الاسم,fiscal_year,segment,cash\n1,شركة الأرز,2021,SME,5\n".encode("cp1256"),
        mapping=mapping,
    )
    assert shown("name") == [["شركة الأرز"]]


@pytest.mark.parametrize("row", ["2,2021,SME,1,234,5", "2,2021,SME,7"])
def test_a_row_whose_cells_may_have_shifted_is_refused(db, row):
    text = f"tin,fiscal_year,segment,cash,equity\n1,2021,SME,1,2\n{row}\n3,2021,SME,1,2\n"
    assert problems(load("declarations", text, status=1)) == [(3, "")]


def test_a_mapping_does_all_that_it_can(db):
    mapping = """
        scale = 1000
        indicators = ["Staff"]
        [columns]
        tin = "NIF"
        fiscal_year = "Closing"
        segment = "Size"
        operating_expenses = ["Selling", "Admin"]
        cost_of_sales = "-Purchases"
        [constants]
        office = "North"
        [values.segment]
        GE = "LT"
        [only]
        Period = "Current"
    """
    text = (
        "NIF,Closing,Size,Period,Selling,Admin,Purchases,Staff\n"
        "1,31/12/2021,GE,Current,1.5,,-2,7\n1,31/12/2021,GE,Prior,9,9,9,9\n2,30/06/2021,SME,Current,,,3,\n"
    )
    load("declarations", text, mapping=mapping)
    assert shown("fiscal_year segment office operating_expenses cost_of_sales x_staff") == [
        ["2021", "LT", "North", "1500.00", "2000.00", "7"],
        ["2021", "SME", "North", "", "-3000.00", ""],
    ]


@pytest.mark.parametrize(
    ("mapping", "said"),
    [
        ('[columns]\nturnovr = "cash"', "Did you mean turnover"),
        ('[columns]\nequity = "Gone"', "no file has"),
        ("scale = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_mapping_is_named(db, mapping, said):
    assert said in load("declarations", "tin,cash\n1,2\n", mapping=mapping, status=1).err


@pytest.mark.parametrize("as_sheets", [True, False])
def test_a_balance_sheet_and_an_income_statement_join(db, as_sheets):
    balance = [
        ["tin", "fiscal_year", "segment", "cash"],
        ["1", 2021, "SME", 5],
        ["2", 2021, "SME", 6],
    ]
    income = [["fiscal_year", "tin", "turnover"], [2021, "2", 60], [2021, "1", 50]]
    books = [{"B": balance, "I": income}] if as_sheets else [{"B": balance}, {"I": income}]
    veritas("import", "declarations", *(file_of(as_workbook("xlsxwriter", **own)) for own in books))
    assert shown("cash turnover") == [["5.00", "50.00"], ["6.00", "60.00"]]


def test_a_figure_a_thousand_times_off_is_pointed_out(db):
    head = "tin,fiscal_year,segment,turnover\n"
    load("declarations", head + "1,2020,SME,500000\n")
    assert "thousand times" in load("declarations", head + "1,2021,SME,520\n", "--dry-run").err


def test_a_withdrawal_brings_back_what_was_there_and_leaves_approved_plans(trained):
    before = exported("declarations"), exported("taxpayers")
    tin, year = before[0][-1]["tin"], before[0][-1]["fiscal_year"]
    wrong = (
        "tin,fiscal_year,segment,name,office,total_assets,turnover\n"
        f"{tin},{year},SME,Wrong,Capital,1e9,1e9\n"
    )
    batch = load("declarations", wrong).json["batch"]
    veritas("score")
    plan = approved()
    cases = list(plan.cases.values())
    assert plan.cases.filter(taxpayer__tin=tin).exists()
    veritas("imports", "withdraw", batch)
    assert (exported("declarations"), exported("taxpayers")) == before
    assert list(plan.cases.values()) == cases
    assert "Withdrawn" in veritas("imports").out
    assert load("declarations", wrong).json["amended"] == 1


def test_a_template_imports_once_filled(db):
    veritas("template", "taxpayers", "--out", path := file_of(""))
    load("taxpayers", path.read_text() + "1,Acme,SME,,,\n")
    assert exported("taxpayers")[0]["name"] == "Acme"


def test_subtotals_and_a_repeated_header_are_skipped_but_a_header_in_another_order_stops(db):
    head = "tin,fiscal_year,segment,turnover,cash\n"
    text = (
        f"{head}1,2021,SME,5,1\nNord Total,2021,SME,5,1\n{head}2,2021,SME,6,2\n"
        "Sous-total,2021,SME,6,2\n"
    )
    swapped = "tin,fiscal_year,segment,cash,turnover\n3,2021,SME,1,7\n"
    assert "row 7: it is a second header" in load("declarations", text + swapped, status=1).err
    load("declarations", text)
    assert shown("tin") == [["1"], ["2"]]
