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


def test_a_small_draw_cannot_outweigh_a_large_one_nor_one_office_another():
    # Of 1,000 firms, office 1 draws 20 and then 1. Office 2 draws 5 of its 500.
    sizes, scope = np.repeat([20, 1, 5], [20, 1, 5]), np.repeat([1, 2], [21, 5])
    weight = population.pooled_weights(sizes / np.where(scope == 1, 1000, 500), sizes, scope)
    assert weight == pytest.approx([1000 / 21] * 21 + [100] * 5)
