"""Filings leave the register as files of them would."""

import random

import pytest

from apps.register.models import Declaration
from tests.kit import exported, load
from tests.portal.kit import FILING, Portal

CHOICES = {
    "fiscal_year": [2020, 2021, 2022, 2023],
    "name": [None, "Old", " New  name"],
    "activity_code": [None, "49.30", "111", "4711"],
    "sector": [None, None, "Haulage", "Shops"],
    "filed_on": [None, None, "2024-03-01", "2024-04-01"],
    "version": [None, None, None, 1, 2],
    "cash": ["-0.005", 1, 2],
    "x_b": [None, 1e-7, 12345678901.5],
    "x_a": [None, 3],
}


def register():
    return (
        list(
            Declaration.objects.order_by("taxpayer__tin", "fiscal_year", "pk").values_list(
                "indicators"
            )
        ),
        exported("taxpayers"),
        exported("declarations", "--all-versions"),
    )


def as_file(*filings):
    names = list(filings[0])
    rows = [
        ",".join("" if own[name] is None else str(own[name]) for name in names) for own in filings
    ]
    return "\n".join([",".join(names), *rows])


@pytest.mark.parametrize("seed", range(4))
def test_any_filings_one_by_one_or_in_a_batch(db, database, seed):
    pick = random.Random(seed).choice
    filings = [
        FILING | {"tin": pick("ab")} | {name: pick(values) for name, values in CHOICES.items()}
        for _ in range(16)
    ]
    portal = Portal()
    statuses, one_by_one = [portal.send(own).status_code for own in filings], register()
    database.restore("empty")
    assert [own["status"] for own in Portal().batch(filings).json()] == statuses
    assert register() == one_by_one
    database.restore("empty")
    for own, status in zip(filings, statuses, strict=True):
        load("declarations", as_file(own), mapping='decimal = "."', status=int(status == 409))
    assert register() == one_by_one


@pytest.mark.parametrize("together", [False, True])
def test_an_older_year_gives_no_sector_to_another_activity(db, together):
    newer = FILING | {"fiscal_year": 2022, "activity_code": "4711", "sector": None}
    older = FILING | {"fiscal_year": 2020, "activity_code": "4930", "sector": "Haulage"}
    for rows in [[newer, older]] if together else [[newer], [older]]:
        load("declarations", as_file(*rows))
    assert Portal().file().json()["sector"] == "Sales"


@pytest.mark.parametrize("others", [0, 300])
def test_lost_zeros_are_noticed_however_many(db, others):
    load("declarations", as_file(FILING | {"tin": "0" * 20 + "7"}))
    filings = [FILING | {"tin": tin} for tin in ["07", *(f"n{at}" for at in range(others))]]
    (problem,) = load("declarations", as_file(*filings), status=1).json["problems"]
    assert "tin_digits = 21" in problem["cause"]
    assert [own["status"] for own in Portal().batch(filings).json()] == [400] + [202] * others


def test_an_import_names_a_trader_that_files_as_a_bank(db):
    load("declarations", as_file(FILING | {"activity_code": "4711"}))
    banks = [FILING | {"tin": tin, "activity_code": "6419", "version": 2} for tin in ("new-1", "b")]
    (notice,) = load("declarations", as_file(*banks)).json["notices"]
    assert "not scored: 1, such as new-1." in notice


@pytest.mark.parametrize("seed", range(3))
def test_several_years_in_one_file_inherit_as_filings_in_their_order_would(db, database, seed):
    generator, details = random.Random(seed), ("name", "activity_code", "sector")
    first, *later = [
        [
            FILING
            | {name: generator.choice(CHOICES[name]) for name in details}
            | {"tin": f"t{at}", "fiscal_year": year}
            for at in range(30)
        ]
        for year in range(2019, 2024)
    ]
    first = [own | {"activity_code": own["activity_code"] or "1010"} for own in first]
    Portal().batch([own for year in (first, *later) for own in year])
    filed = exported("declarations")
    database.restore("empty")
    load("declarations", as_file(*first))
    load("declarations", as_file(*generator.sample([own for year in later for own in year], 120)))
    assert exported("declarations") == filed


def test_a_sector_given_without_a_code_does_not_pass_to_one(db):
    blank = FILING | {"activity_code": None, "sector": None}
    load("declarations", as_file(blank | {"fiscal_year": 2021, "sector": "Haulage"}))
    load("declarations", as_file(blank | {"activity_code": "4711"}, blank | {"tin": "other"}))
    assert [row["sector"] for row in exported("declarations")] == ["Haulage", "", ""]
