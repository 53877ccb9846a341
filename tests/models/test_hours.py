"""Lists whose capacity is in hours, so that cases differ in what they take of it."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.models.test_selection import READING, SEEDS, candidates, listed
from veritas_ml.cases import EVERY_OFFICE, judge
from veritas_ml.selection import Quotas

HOURS = st.integers(0, 160) | st.lists(st.integers(0, 90), min_size=3, max_size=3).map(
    lambda hours: dict(enumerate(hours))
)
MINIMUMS = st.dictionaries(st.sampled_from("abc"), st.integers(1, 3), min_size=1)


def ranked(*cases):
    """Qualifying cases of sector, hours and office, the best first."""
    sector, cost, office = zip(*cases, strict=True)
    nobody = np.zeros(len(cases), dtype=bool)
    return replace(
        candidates(0, len(cases)),
        chance=np.full(len(cases), 0.5),
        amount=9_000.0 - np.arange(len(cases)),
        sector=np.array(sector, dtype=object),
        cost=np.array(cost, dtype=float),
        office=np.array(office),
        referred=nobody,
        dismissed=nobody,
    )


def scattered(seed, count):
    generator = np.random.default_rng(seed)
    hours = generator.choice([7.5, 15, 22.5, 40, 65], count)
    return ranked(
        *zip(
            generator.choice(list("abc"), count),
            hours,
            generator.integers(3, size=count),
            strict=True,
        )
    )


def hours_left(pool, positions, hours):
    """For each candidate, the hours that its office has left."""
    if not isinstance(hours, dict):
        return np.full(len(pool), hours - pool.cost[positions].sum())
    used = np.bincount(pool.office[positions], pool.cost[positions], minlength=3)
    return (np.array(list(hours.values())) - used)[pool.office]


def minimums_met(pool, positions, least):
    counts = Counter(pool.sector[positions])
    return sum(counts[sector] >= minimum for sector, minimum in least.items())


def test_a_case_that_does_not_fit_is_skipped_and_the_next_is_tried():
    chosen = listed(ranked(("a", 160, 0), ("a", 80, 0), ("a", 40, 0), ("a", 20, 0)), 100)
    assert chosen.position.tolist() == [1, 3]
    assert chosen.unused == 0


def test_an_empty_list_counts_the_cases_that_were_too_long():
    pool = ranked(("a", 160, 0), ("a", 120, 1), ("b", 120, 1), ("a", 10, 2))
    chosen = listed(pool, {0: 100, 1: 100}, quotas=Quotas(most={"b": 0}))
    assert (len(chosen), chosen.qualifying, chosen.too_long) == (0, 3, 2)
    assert listed(candidates(0), 5).too_long == 0


def test_the_best_case_gives_way_only_as_far_as_the_minimums_need():
    pool = ranked(("a", 80, 0), ("a", 60, 0), ("b", 40, 0), ("a", 10, 0))
    assert listed(pool, 100, quotas=Quotas({"a": 1, "b": 1})).position.tolist() == [1, 2]
    assert listed(pool, 120, quotas=Quotas({"a": 1, "b": 1})).position.tolist() == [0, 2]


def test_a_sector_leaves_an_office_to_one_that_has_no_case_elsewhere():
    pool = ranked(("a", 1, 0), ("b", 1, 0), ("a", 1, 1))
    assert listed(pool, {0: 1, 1: 1}, quotas=Quotas({"a": 1, "b": 1})).position.tolist() == [1, 2]


@given(SEEDS, HOURS, MINIMUMS)
@settings(max_examples=300)
def test_as_many_minimums_are_met_as_by_any_list_that_fits(seed, hours, least):
    pool = scattered(seed, 9)
    every_list = map(np.flatnonzero, product((0, 1), repeat=len(pool)))
    possible = max(
        minimums_met(pool, positions, least)
        for positions in every_list
        if hours_left(pool, positions, hours).min() >= 0
    )
    chosen = listed(pool, hours, quotas=Quotas(least))
    assert hours_left(pool, chosen.position, hours).min() >= 0
    assert minimums_met(pool, chosen.position, least) == possible


@given(SEEDS, HOURS, MINIMUMS, st.integers(3, 6), st.sampled_from([12, 80, 3_000]), st.booleans())
@settings(max_examples=200)
def test_no_case_is_left_out_that_would_still_fit(seed, hours, least, most, count, fill):
    pool = replace(candidates(seed, count), cost=scattered(seed, count).cost)
    chosen = listed(pool, hours, quotas=Quotas(least, {"b": most}), fill=fill)
    left, qualifies = hours_left(pool, chosen.position, hours), judge(pool, "expected", READING)[0]
    in_b = pool.sector[chosen.position] == "b"
    waiting = ~np.isin(np.arange(count), chosen.position) & ~pool.dismissed
    waiting &= (pool.sector != "b") | (in_b.sum() < most)
    assert left.min() >= 0
    assert in_b.sum() <= max(most, np.sum(in_b & (chosen.source == "officer")))
    assert (pool.cost > left)[waiting & (qualifies | fill)].all()
    assert chosen.too_long == np.sum(waiting & qualifies & (left > 0))


def test_kept_cases_use_capacity_and_count_for_quotas_first():
    pool = ranked(("a", 30, 0), ("b", 30, 0), ("c", 30, 0), ("b", 30, 0), ("a", 30, 0))
    chosen = listed(pool, 90, quotas=Quotas({"b": 1}, {"a": 1}), kept=np.array([4, 3]))
    assert chosen.position.tolist() == [1, 3, 4]
    assert chosen.source.tolist() == ["model", "kept", "kept"]


@given(SEEDS, st.sets(st.integers(0, 79), max_size=30), st.sampled_from([EVERY_OFFICE, 0]))
def test_a_kept_case_stays_whatever_else_it_is(seed, kept, office):
    chosen = listed(candidates(seed, hours=True), {office: 200}, 0.5, kept=np.array(sorted(kept)))
    assert set(chosen.position[chosen.source == "kept"]) == kept
    assert (np.isnan(chosen.inclusion) == (chosen.source != "random")).all()
