"""A segment whose chance cannot be told from guessing flags nobody, and its pages say so."""

import numpy as np
import pytest

from apps.register.models import Change
from apps.scoring.loading import models_of
from apps.scoring.models import ModelSet
from apps.scoring.reasons import explain
from tests.kit import exported, load, logged_in, planned, veritas
from tests.models.kit import load_audited
from tests.portal.kit import Portal
from tests.services import ROOT
from tests.synthetic import newest, train, with_random_labels
from veritas_ml.model_set import ModelSet as Models

WARNING = "be told from guessing"


def test_a_guessing_segment_gives_the_base_rate_and_flags_nobody(db):
    recovery = load_audited(signal=False)
    load_audited(range(300, 600), segment="LT")
    assert f"The SME model cannot {WARNING}" in veritas("train").err
    veritas("settings", "sme_cut_off=1%")
    small, large = (
        [row for row in exported("scores") if row["segment"] == segment]
        for segment in ("SME", "LT")
    )
    assert {row["flagged"] for row in small} == {"false"}
    (chance,) = {float(row["p_noncompliant"]) for row in small}
    assert chance == pytest.approx(np.mean(recovery > 0), abs=0.001)
    assert len({row["expected_recovery"] for row in small}) > 100
    assert {row["flagged"] for row in large} == {"true", "false"}

    active = ModelSet.active()
    assert (active.is_guessing("SME"), active.is_guessing("LT")) == (True, False)
    assert models_of(active).segments["SME"].reading.guessing
    analyst = logged_in("analyst")
    for page in ("/models/", "/models/1/", "/models/1/promote/"):
        assert WARNING in analyst.get(page).text
    assert WARNING in veritas("models", "show").err

    rows = "".join(f"n{firm},2024,SME,{(firm + 1) * 100_000}\n" for firm in range(30))
    load("declarations", "tin,fiscal_year,segment,turnover\n" + rows)
    for strategy in ("expected", "cascade"):
        assert len(planned("--strategy", strategy, capacity=5)) == 5

    head = logged_in("head")
    head.post("/plans/1/submit/")
    assert WARNING in head.get("/plans/1/").text
    assert WARNING in logged_in("director").get("/plans/1/decide/").text
    veritas("settings", "nudge_cut_off=1%", "review_cut_off=1%")
    assert Portal().file().json()["action"] == "accept"


def test_a_guessing_model_gives_reasons_only_for_the_amount():
    register = with_random_labels(1, firms=600)
    model, rows = train(register).model, newest(register).take(slice(20))
    assert model.reading.guessing
    reasons = explain(Models({"SME": model}), rows)
    assert {reason.about for of_row in reasons for reason in of_row} == {"amount"}


def test_a_released_set_that_guesses_is_named_and_scores_as_it_did(db):
    veritas("restore", ROOT / "tests/operations/released/0.1.1.zip")
    before, released = exported("scores"), ModelSet.objects.get(pk=1)
    released.report["segments"]["SME"]["auc_interval"] = [0.5, 0.6]
    released.save()
    assert released.is_guessing("SME")
    assert "An earlier release trained it" in logged_in("analyst").get("/models/1/").text
    Change.objects.create()
    assert veritas("score", "--json").json["scored"] == len(before)
    assert exported("scores") == before
