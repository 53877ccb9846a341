"""Audits that record one total for several years must not raise a single year's chance."""

import numpy as np
import pytest

from apps.demo.economy import make_economy
from tests.synthetic import LAST_YEAR, newest, register_of, train
from veritas_ml.single_years import for_a_year


def test_a_years_chance_is_right_though_audits_record_totals():
    economy = make_economy(3_000, LAST_YEAR, 5)
    register = register_of(economy, 5)
    rows = newest(register)
    scores, recovery = train(register).model.score(rows), economy.recovery[rows.firm, -1] / 100
    for chance in (scores.chance, scores.dual_chance):
        assert chance.mean() == pytest.approx(np.mean(recovery > 0), abs=0.05)


def test_a_lower_chance_leaves_the_expected_recovery_alone():
    chance, amount = for_a_year(np.array([1 - 0.7**3]), np.array([100.0]), tries=3)
    assert (chance[0], chance @ amount) == pytest.approx((0.3, 65.7))
