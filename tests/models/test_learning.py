"""What the models learn from a synthetic register whose truth is known."""

import numpy as np
import pytest

from apps.demo.economy import make_economy
from tests.synthetic import LAST_YEAR, newest, register_of, train
from veritas_ml import metrics
from veritas_ml.accounts import COLUMN
from veritas_ml.elimination import eliminate
from veritas_ml.resampling import balance
from veritas_ml.storage import pack, unpack

ECONOMY = make_economy(3_000, LAST_YEAR, 5)
REGISTER = register_of(ECONOMY, 5, yearly=True)
ROWS = newest(REGISTER)
FOUND = ECONOMY.recovery[ROWS.firm, -1] > 0


@pytest.fixture(scope="module")
def fitted():
    return train(REGISTER)


def test_chances_rank_and_are_calibrated_on_a_year_that_was_never_audited(fitted):
    scores = fitted.model.score(ROWS)
    for chance in (scores.chance, scores.dual_chance):
        assert metrics.auc(FOUND, chance) > 0.7
        assert chance.mean() == pytest.approx(FOUND.mean(), abs=0.05)


def test_a_sector_with_a_pattern_of_its_own_gets_a_model(fitted):
    used = {trial["sector"] for trial in fitted.report["sectors"] if trial["used"]}
    assert used
    assert used == set(fitted.model.recipe.sectors)


def test_sectors_that_are_alike_share_the_pooled_model():
    alike = train(register_of(make_economy(3_000, LAST_YEAR, 5, distinct=()), 5))
    assert len(alike.report["sectors"]) >= 4
    assert not alike.model.recipe.sectors


def test_reasons_add_up_to_each_output_before_calibration(fitted):
    model, rows = fitted.model, ROWS.take(slice(40))
    matrix = model.space.matrix(rows)
    outputs = {name: member.margin(matrix) for name, member in model.members.items()}
    chance, amount = model.explain(matrix, rows.sector)
    for blend, own in model.recipe.chance_blends(rows.sector):
        assert chance[own].sum(axis=1) == pytest.approx(blend.margin(outputs)[own], abs=1e-4)
    assert amount.sum(axis=1) == pytest.approx(model.recipe.amount.margin(outputs), abs=1e-4)
    network = model.members["network"]
    assert network.contributions(matrix).sum(axis=1) == pytest.approx(outputs["network"], abs=1e-4)


def test_a_stored_model_gives_the_same_scores_for_one_row_as_for_many(fitted):
    again, together = unpack(pack(fitted.model)), fitted.model.score(ROWS)
    for at in range(200):
        alone = again.score(ROWS.take(slice(at, at + 1)))
        for name, value in vars(alone).items():
            assert value[0] == pytest.approx(getattr(together, name)[at], rel=1e-12)


def test_a_declaration_unlike_any_audited_one_is_unfamiliar(fitted):
    odd = ROWS.take(np.arange(2))
    odd.accounts[0] *= 1e5
    odd.accounts[1, [COLUMN["cash"], COLUMN["net_profit"]]] *= -1e4
    assert fitted.model.score(odd).unfamiliar.all()
    assert fitted.model.score(ROWS).unfamiliar.mean() < 0.05


def test_the_network_stays_calibrated_and_in_money_after_resampling():
    small = register_of(make_economy(1_200, LAST_YEAR, 5), 5)
    trained = train(small, resample=True, tune=True)
    scores = trained.model.score(newest(small))
    assert scores.dual_chance.mean() == pytest.approx(trained.report["base_rate"], abs=0.06)
    assert scores.revenue_at_risk.sum() == pytest.approx(scores.chance @ scores.amount, rel=0.3)
    assert trained.report["network"]["beta"] in (0.3, 0.4, 0.5)


def test_a_synthetic_row_gets_an_amount_between_its_parents():
    scaled = np.arange(100, dtype=np.float32)[:, None]
    rows, found, amount = balance(scaled, scaled[:, 0] < 10, 3 * scaled[:, 0], 0)
    assert found.mean() == 0.5
    assert amount == pytest.approx(3 * rows[:, 0], rel=1e-5)


def test_elimination_keeps_the_signal_and_drops_most_noise():
    matrix = np.random.default_rng(0).normal(size=(800, 30)).astype(np.float32)
    kept = eliminate(matrix, matrix[:, 4] + matrix[:, 9] > 0, np.arange(800), 0).kept
    assert kept[[4, 9]].all()
    assert kept.sum() < 15
