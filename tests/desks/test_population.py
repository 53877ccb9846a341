import numpy as np
import pytest

from veritas_ml import population


def test_the_rate_undoes_the_draws_liking_for_big_firms():
    found, chance = np.arange(200) < 100, np.repeat([0.9, 0.1], 100)
    rate = population.rate(found, 1 / chance)
    assert rate.low < rate.value == pytest.approx(0.1)


def test_money_is_given_only_from_enough_findings():
    enough = population.FEWEST_FINDINGS_FOR_MONEY
    recovery = np.random.default_rng(0).lognormal(size=enough)
    assert population.money(recovery[1:], np.ones(enough - 1)) is None
    money = population.money(recovery, np.ones(enough))
    assert money.low < recovery.mean() < money.high
