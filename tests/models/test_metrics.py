import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from veritas_ml import metrics


@given(st.integers(0, 10**6))
def test_measures_agree_with_scikit_learn_even_with_ties(seed):
    generator = np.random.default_rng(seed)
    target, chance = np.arange(60) % 3 == 0, generator.random(60).round(1)
    ours = metrics.classification(target, chance, chance >= 0.5)
    assert ours["auc"] == pytest.approx(reference.roc_auc_score(target, chance))
    assert ours["f1"] == pytest.approx(reference.f1_score(target, chance >= 0.5))
    assert ours["recall"] == pytest.approx(reference.recall_score(target, chance >= 0.5))
    assert ours["brier"] == pytest.approx(reference.brier_score_loss(target, chance))


def test_captured_share_of_no_ranking_and_of_a_perfect_one():
    recovery = np.append(np.ones(100), np.append(np.zeros(899), -50))
    assert metrics.captured_share(np.zeros(1000), recovery) == pytest.approx(0.05)
    assert metrics.captured_share(recovery, recovery) == pytest.approx(0.5)
    assert metrics.hit_rate(recovery, recovery > 0) == 1
