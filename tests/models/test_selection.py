"""Properties of a list, whatever the candidates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.core.models import Strategy
from veritas_ml.cases import EVERY_OFFICE, Candidates, Cases, judge, merge_years
from veritas_ml.random_draw import draw_random, tickets_of
from veritas_ml.recovery import Reading, Spread
from veritas_ml.selection import Quotas, choose

SPREAD = Spread.fit(np.random.default_rng(0).normal(-0.5, 1, 500), np.ones(1))
READING = Reading("SME", 40.0, 0.3, SPREAD)
SEEDS = st.integers(0, 10**6)


def candidates(seed, count=80, hours=False):
    generator = np.random.default_rng(seed)
    return Candidates(
        firm=np.arange(count),
        chance=generator.choice([0.1, 0.4, 0.8], count),
        amount=generator.choice([20.0, 100, 900], count),
        dual_chance=generator.random(count),
        revenue_at_risk=generator.lognormal(4, 1, count),
        size=np.where(generator.random(count) < 0.1, np.nan, generator.lognormal(8, 2, count)),
        ticket=tickets_of(map(str, range(count))),
        office=generator.integers(3, size=count),
        sector=generator.choice(["a", "b", "c"], count).astype(object),
        cost=generator.choice([10.0, 30], count) if hours else np.ones(count),
        referred=generator.random(count) < 0.05,
        dismissed=np.arange(count) % 17 == 3,
    )


def listed(pool, capacity, share=0.0, strategy="expected", seed=1, **options):
    room = capacity if isinstance(capacity, dict) else {EVERY_OFFICE: capacity}
    draw = draw_random(pool, room, share, seed)
    return choose(pool, strategy=strategy, reading=READING, capacity=room, draw=draw, **options)


@given(
    SEEDS,
    st.integers(0, 100) | st.just(900),
    st.floats(0, 1),
    st.sampled_from(Strategy.values),
    st.booleans(),
)
def test_a_list_fits_has_no_firm_twice_and_passes_over_no_better_case(
    seed, capacity, share, strategy, fill
):
    pool = candidates(seed, seed % 80 if seed % 3 else 3_000)
    chosen = listed(pool, capacity, share, strategy, fill=fill)
    qualifies, priority = judge(pool, strategy, READING)
    assert len(set(chosen.position)) == len(chosen) <= capacity
    assert sum(chosen.source == "random") == min(int(round(share * capacity, 9) + 0.5), len(pool))
    order = list(zip(-priority[chosen.position], chosen.position, strict=True))
    assert order == sorted(order)
    ranked = chosen.position[chosen.source == "model"]
    assert not pool.dismissed[ranked].any()
    assert fill or qualifies[ranked].all()
    passed = np.setdiff1d(np.flatnonzero(qualifies & ~pool.dismissed), chosen.position)
    if len(passed):
        assert len(chosen) == capacity
        assert priority[passed].max() <= priority[ranked].min(initial=np.inf)


@given(SEEDS, st.lists(st.integers(0, 200), min_size=3, max_size=3))
def test_no_office_gets_more_hours_than_it_has(seed, hours):
    pool = candidates(seed, hours=True)
    cases = pool.take(listed(pool, dict(enumerate(hours)), fill=True).position)
    used = np.bincount(cases.office, cases.cost, minlength=3)
    assert (used <= hours).all()
    assert (used > np.array(hours) - 30).all()


@given(SEEDS)
def test_quotas_hold(seed):
    pool = candidates(seed)
    pool.referred[:] = False
    chosen = listed(pool, 20, quotas=Quotas({"a": 12}, {"b": 2}), fill=True)
    sectors = pool.sector[chosen.position].tolist()
    assert sectors.count("a") >= 12
    assert sectors.count("b") <= 2


def test_each_firm_is_drawn_as_often_as_its_stored_chance_says():
    pool, draws = candidates(0, 40), 3_000
    seen, stated = np.zeros(40), np.zeros(40)
    for seed in range(draws):
        draw = draw_random(pool, {EVERY_OFFICE: 20}, 0.4, seed)
        seen[draw.position] += 1 / draws
        stated[draw.position] = draw.inclusion
    assert seen == pytest.approx(stated, abs=0.03)
    assert stated.min() > 0
    assert stated[np.nanargmax(pool.size)] > stated[np.nanargmin(pool.size)]


def test_a_case_has_its_highest_chance_and_the_sum_of_its_expected_recoveries():
    chance, amount = np.array([0.2, 0.5, 0.1]), np.array([100.0, 10, 7])
    cases = merge_years(Cases(np.array([1, 1, 2]), chance, amount, chance, amount, amount))
    assert cases.chance.tolist() == [0.5, 0.1]
    assert cases.expected == pytest.approx([25, 0.7])


@given(SEEDS, st.floats(0, 1e6), st.floats(0, 1e6))
def test_a_higher_threshold_is_never_likelier(seed, one, other):
    amount = candidates(seed).amount
    assert (
        SPREAD.reaches(amount, max(one, other)) <= SPREAD.reaches(amount, min(one, other))
    ).all()


def test_a_forecast_interval_holds_nine_in_ten_simulated_totals():
    pool, generator = candidates(0, 300), np.random.default_rng(1)
    forecast = SPREAD.forecast(pool.chance, pool.amount)
    shape = (2_000, len(pool))
    totals = (
        (generator.random(shape) < pool.chance) * generator.lognormal(-0.5, 1, shape) @ pool.amount
    )
    assert np.mean((forecast.low < totals) & (totals < forecast.high)) == pytest.approx(
        0.9, abs=0.04
    )
