"""A row sees only what was known on its date, in constant money."""

import numpy as np
import pytest

from apps.demo.economy import make_economy
from tests.synthetic import LAST_YEAR, audits_of, day, declarations_of, register_of
from veritas_ml.accounts import COLUMN
from veritas_ml.backtest import testable_years as years_to_test
from veritas_ml.folds import assign_folds
from veritas_ml.prices import entered_index, estimated_index
from veritas_ml.records import Register
from veritas_ml.timeline import audited_rows, current_rows


def firm(versions, *audits):
    """One firm: versions of (year, filed, turnover), and audits."""
    year, filed, turnover = zip(*versions, strict=True)
    accounts = {"turnover": np.array(turnover, dtype=float)}
    return Register(
        declarations_of([1] * len(year), year, accounts, list(map(day, filed))),
        audits_of((1, *audit) for audit in audits),
    )


def turnover(rows):
    return rows.accounts[:, COLUMN["turnover"]].tolist()


def test_training_takes_the_version_on_file_when_the_audit_opened():
    register = firm(
        [(2020, "2021-04-01", 1), (2020, "2021-09-01", 2), (2020, "2022-06-01", 3)],
        (2020, 2020, "2022-01-01", "2022-07-01", 5),
    )
    assert turnover(audited_rows(register).rows) == [2]
    assert turnover(current_rows(register)) == [3]


def test_without_dates_training_takes_the_first_version():
    register = firm([(2020, None, 1), (2020, None, 2)], (2020, 2020, None, "2022-07-01", 5))
    assert turnover(audited_rows(register).rows) == [1]


def test_a_declaration_first_filed_after_its_audit_opened_is_left_out_and_counted():
    audited = audited_rows(
        firm([(2020, "2022-06-01", 3)], (2020, 2021, "2022-01-01", "2022-07-01", 5))
    )
    assert not len(audited.rows)
    assert audited.left_out == {
        "filed_after_audit_opened": 1,
        "no_declaration": 1,
        "not_covered": 0,
    }


@pytest.mark.parametrize(("second", "parts"), [(30, [25, 75]), (0, [50, 50]), (np.nan, [50, 50])])
def test_a_total_is_spread_by_turnover_unless_some_year_has_none(second, parts):
    register = firm([(2020, None, 10), (2021, None, second)], (2020, 2021, None, "2023-01-01", 100))
    assert audited_rows(register).labels.recovery.tolist() == parts


def test_history_holds_only_audits_that_had_closed():
    register = firm(
        [(2019, None, 1), (2020, None, 1), (2021, None, 1)],
        (2019, 2019, "2021-01-01", "2022-03-01", 7),
        (2020, 2020, "2022-01-01", "2022-05-01", 8),
        (2021, 2021, "2022-04-01", "2022-09-01", 9),
    )
    history = audited_rows(register).rows.past_recovery
    assert [row[~np.isnan(row)].tolist() for row in history] == [[], [], [7]]


def test_a_back_test_needs_audits_closed_before_its_year():
    register = register_of(make_economy(1_000, LAST_YEAR, 1), 1)
    testable, skipped = years_to_test(audited_rows(register))
    assert ("SME", 2025) in testable
    assert {
        "segment": "SME",
        "year": 2021,
        "cause": "too few audits had closed before it",
    } in skipped


def test_the_index_finds_the_inflation_and_continues_it():
    index = estimated_index(register_of(make_economy(1_000, LAST_YEAR, 1, 0.4), 1).declarations)
    levels = index.level(np.arange(LAST_YEAR - 2, LAST_YEAR + 2))
    assert levels[1:] / levels[:-1] == pytest.approx(1.4, abs=0.03)
    assert entered_index({2020: 100, 2021: 200}).level(np.array([2022])) == pytest.approx(2)


def test_folds_keep_a_taxpayer_whole_and_spread_the_findings():
    generator = np.random.default_rng(0)
    firms, found = generator.integers(300, size=900), generator.random(900) < 0.2
    fold = assign_folds(found, firms, 5, 0)
    assert all(len(set(fold[firms == own])) == 1 for own in set(firms))
    assert np.ptp(np.bincount(fold, found)) <= 4
