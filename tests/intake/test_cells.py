"""Numbers, dates and codes as people write them, each with its right value."""

from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.money import Currency
from apps.intake.amounts import as_minor_units
from tests.kit import exported, load, problems

pytestmark = pytest.mark.usefixtures("db")
ARABIC = str.maketrans("0123456789,.", "٠١٢٣٤٥٦٧٨٩٬٫")


def table(name, cells):
    rows = "".join(f'{at:03};2020;SME;1;"{cell}"\n' for at, cell in enumerate(cells, 1))
    return f"tin;fiscal_year;segment;equity;{name}\n{rows}"


def read(name, cells, mapping=None):
    load("declarations", table(name, cells), mapping=mapping)
    return [row[name] for row in exported("declarations")]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cash", {"1.234,56": "1234.56", "1.234": "1234.00", "-0,5": "-0.50"}),
        ("cash", {"1,234.56": "1234.56", "1,234": "1234.00", "12,34,567": "1234567.00"}),
        (
            "cash",
            {"1 234,56": "1234.56", "1\u00a0234": "1234.00", "1\u202f234\u202f000": "1234000.00"},
        ),
        ("cash", {"(500)": "-500.00", "500-": "-500.00", "−500": "-500.00", "+5": "5.00"}),
        ("cash", {"$1,200.50": "1200.50", "($ 3)": "-3.00", "-$4": "-4.00", "$ -": ""}),
        ("cash", {"1 200,50 €": "1200.50", "€7": "7.00"}),
        ("cash", {"1’234.50 CHF": "1234.50", " 12 ": "12.00", "1.5e3": "1500.00"}),
        ("cash", {"١٢٣٤٫٥٦": "1234.56", "١٬٢٣٤": "1234.00", "۱۲": "12.00"}),
        ("cash", {"-": "", "n/a": "", "N/A": "", "": "", "0": "0.00"}),
        ("x_rate", {"12.5%": "0.125", "3": "3"}),
        (
            "filed_on",
            {"31/03/2022": "2022-03-31", "03/04/2022": "2022-04-03", "1/2/22": "2022-02-01"},
        ),
        ("filed_on", {"03/31/2022": "2022-03-31", "03/04/2022 5:00 PM": "2022-03-04"}),
        (
            "filed_on",
            dict.fromkeys(
                (
                    "03.04.2022",
                    "2022/4/3",
                    "20220403",
                    "44654",
                    "3 April 2022",
                    "Apr 3, 2022",
                    "03-Apr-22",
                    "3 avril 2022",
                    "2022-04-03T10:00:00Z",
                    "٢٠٢٢-٠٤-٠٣",
                ),
                "2022-04-03",
            ),
        ),
        (
            "activity_code",
            {
                "H4930 - Transporte": "4930",
                "49.30": "4930",
                "111": "0111",
                "01.11": "0111",
                "141": "0141",
            },
        ),
        ("activity_code", {"49.3": "4930", "46.49": "4649", "1.5": "0150"}),
        ("activity_code", {"11.1": "111", "49.3": "493"}),
        ("activity_code", {"471": "471", "141": "141", "health-care": "health-care"}),
    ],
)
def test_a_column_is_read_in_its_own_format(name, values):
    assert read(name, values) == list(values.values())


@pytest.mark.parametrize(
    ("name", "cells", "setting", "value"),
    [
        ("cash", ["1,234", "5"], 'decimal = ","', "1.23"),
        ("cash", ["1,234", "5"], 'decimal = "."', "1234.00"),
        ("cash", ["1.234"], 'decimal = ","', "1234.00"),
        ("filed_on", ["03/04/2022"], 'dates = "month-first"', "2022-03-04"),
        ("activity_code", ["141", "471", "4711"], "activity_digits = 4", "0141"),
    ],
)
def test_an_ambiguous_column_is_named_with_the_setting_that_decides(name, cells, setting, value):
    said = load("declarations", table(name, cells), status=1).err
    assert f"column {name}" in said
    assert setting in said
    assert read(name, cells, setting)[0] == value


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234.5", "7,5", "2,000.25"],
        ["12", "1,23,4"],
        ["5", "1.23457E+11"],
        ["5", "12%"],
        ["5", "12 K€"],
        ["5", "M$ 12"],
    ],
)
def test_a_cell_that_breaks_its_columns_format_is_refused(cells):
    assert problems(load("declarations", table("cash", cells), status=1)) == [(3, "cash")]


def test_a_column_of_two_currencies_is_refused():
    assert "mixes currencies" in load("declarations", table("cash", ["$5", "€5"]), status=1).err


def test_tax_numbers_that_a_spreadsheet_has_damaged():
    head = "tin,fiscal_year,segment,cash\n"
    assert "shortened" in load("declarations", head + "1.2E+11,2020,SME,1\n", status=1).err
    load("declarations", head + "00123,2020,SME,1\n")
    assert "tin_digits = 5" in load("declarations", head + "123,2021,SME,1\n", status=1).err
    load("declarations", head + "123,2021,SME,1\n", mapping="tin_digits = 5")
    assert [row["tin"] for row in exported("taxpayers")] == ["00123"]


@settings(max_examples=25)
@given(
    st.lists(st.decimals(-(10**14), 10**14, places=2), min_size=1, max_size=30),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,", "arabic"]),
    st.sampled_from(["-{}", "({})", "{}-"]),
    st.sampled_from(["{}", "€ {}", "{} USD"]),
)
def test_written_amounts_read_back_exactly(database, amounts, marks, negative, currency):
    def written(amount):
        text = f"{abs(amount):,.2f}".translate(
            ARABIC if marks == "arabic" else str.maketrans(",.", marks)
        )
        return (negative if amount < 0 else "{}").format(currency.format(text))

    database.restore("empty")
    assert list(map(Decimal, read("cash", map(written, amounts)))) == amounts


@settings(max_examples=500)
@given(st.text("0123456789.-/", min_size=1, max_size=35) | st.text("09.-", min_size=1, max_size=4))
def test_the_quick_way_with_plain_columns_agrees_with_the_careful_one(text):
    alone, beside_an_exponent = (
        as_minor_units(pa.array([text, other]), Currency())[0] for other in ("1", "1e0")
    )
    assert alone == beside_an_exponent


def test_hours_do_not_decide_the_decimal_mark_of_money():
    text = "tin;fiscal_year;segment;cash;x_hours\n1;2020;SME;12.500;7.5\n"
    assert "ambiguous" in load("declarations", text, status=1).err
