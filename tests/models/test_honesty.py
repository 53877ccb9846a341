"""Training must not report skill that is not there, nor be moved by prices."""

import numpy as np
import pytest

from tests.synthetic import (
    train,
    under_inflation,
    with_late_answers,
    with_random_labels,
)


@pytest.mark.parametrize("make", [with_random_labels, with_late_answers])
def test_no_signal_gives_an_auc_near_one_half(make):
    assert train(make(1)).report["auc"] == pytest.approx(0.5, abs=0.06)


def test_the_late_versions_would_have_given_the_answer_away():
    register = with_late_answers(1)
    filed = register.declarations.filed
    late = np.flatnonzero(np.diff(register.declarations.key) == 0) + 1
    filed[late] = filed[late - 1] + 1
    assert train(register).report["auc"] > 0.7


def test_inflation_moves_neither_the_flags_nor_the_forecast():
    (flagged, ratio), (flagged_inflated, ratio_inflated) = (under_inflation(1, i) for i in (0, 0.4))
    assert flagged_inflated == pytest.approx(flagged, abs=0.03)
    assert ratio_inflated == pytest.approx(ratio, rel=0.1)
