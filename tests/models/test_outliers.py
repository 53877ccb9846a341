"""One recovery in the wrong unit is named, and does not rule a forecast."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from apps.demo.economy import make_economy
from tests.synthetic import LAST_YEAR, newest, register_of, train
from veritas_ml.outliers import out_of_line


def usual_audits(count=700):
    generator = np.random.default_rng(0)
    size = generator.lognormal(13, 1.5, count)
    return (generator.random(count) < 0.4) * size * generator.lognormal(-4, 1, count), size


@pytest.mark.parametrize("factor", [1000, -1000])
def test_a_recovery_or_refund_in_the_wrong_unit_is_named(factor):
    recovery, size = usual_audits()
    assert not out_of_line(recovery, size).any()
    wrong = np.flatnonzero(recovery)[0]
    recovery[wrong] *= factor
    assert np.flatnonzero(out_of_line(recovery, size)).tolist() == [wrong]


def test_a_large_firms_large_recovery_is_in_line():
    recovery, size = usual_audits()
    assert not out_of_line(np.append(recovery, 2e8), np.append(size, 1e10)).any()


@pytest.mark.parametrize(
    ("recovery", "size", "named"),
    [
        ([], [], []),
        ([0, np.nan], [1, 1], []),
        ([5], [np.nan], []),
        ([5, 5000], [100, 100], [1]),
        ([5, 6, 7, 50_000], [np.nan, 0, np.nan, np.nan], [3]),
    ],
)
def test_few_audits_and_unknown_sizes(recovery, size, named):
    assert np.flatnonzero(out_of_line(np.array(recovery), np.array(size))).tolist() == named


@cache
def forecast(quantile=None):
    """Of the hundred best declarations, with the finding at that quantile multiplied by 1,000."""
    register = register_of(make_economy(2_500, LAST_YEAR, 3), 3)
    small = register.declarations.firm[register.declarations.segment == "SME"]
    audits = register.audits.take(np.isin(register.audits.firm, small))
    audits = audits.take(np.sort(np.random.default_rng(0).permutation(len(audits))[:700]))
    if quantile is not None:
        findings = np.flatnonzero(audits.recovery > 0)
        ordered = findings[np.argsort(audits.recovery[findings])]
        audits.recovery[ordered[int(quantile * (len(ordered) - 1))]] *= 1000
    register = replace(register, audits=audits)
    scores = train(register).model.score(newest(register))
    return np.sort(scores.chance * scores.amount)[-100:].sum()


@pytest.mark.parametrize("quantile", [0, 0.5, 1])
def test_one_recovery_in_seven_hundred_does_not_rule_a_forecast(quantile):
    assert forecast(quantile) == pytest.approx(forecast(), rel=0.3)
