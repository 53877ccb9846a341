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


def test_many_audits_drawn_in_groups_give_the_mean_its_usual_width():
    generator = np.random.default_rng(0)
    values, weight = generator.normal(100, 10, 20_000), generator.uniform(1, 2, 20_000)
    found, error = population.mean(values, weight), 10 * np.linalg.norm(weight) / weight.sum()
    assert found.value == pytest.approx(np.average(values, weights=weight))
    assert found.value - found.low == pytest.approx(1.645 * error, rel=0.15)
