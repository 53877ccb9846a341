"""A new set is compared with the active one on the same audits, or its page says that it is not."""

from datetime import UTC, datetime

import numpy as np
import pytest

from apps.core import files
from apps.scoring.models import ModelSet
from tests.kit import damaged_model, exported, load, logged_in, veritas
from tests.models.kit import load_audited
from veritas_ml import metrics


def compared(*options):
    return veritas("train", "--json", *options).json["segments"]["SME"]["comparison"]


def as_a_released_set(trained_on):
    files.remove("training-record/")
    ModelSet.objects.update(created_at=trained_on.replace(tzinfo=UTC))


def test_two_sets_of_the_same_audits_are_both_judged_out_of_fold(db):
    load_audited()
    first = veritas("train", "--learner", "random_forest", "--json").json["segments"]["SME"]
    comparison = compared("--exclude", "net_profit")
    assert comparison["rows"] == 300
    # On audits that it had trained on, a forest's AUC would be nearly 1.
    assert comparison["measures"]["auc"]["active"] == pytest.approx(first["auc"])
    analyst = logged_in("analyst")
    for address in ("/models/2/", "/models/2/promote/"):
        assert "the same 300 audited declarations" in analyst.get(address).text
        assert "Set 1 is better" in analyst.get(address).text
    veritas("models", "promote", 2)
    assert "Set 1 is better" in analyst.get("/models/1/").text
    assert "Set 1 is better" in veritas("models", "show", 1).out


def test_the_active_set_is_measured_on_audits_that_came_after_it(db):
    load_audited()
    first = veritas("train", "--json").json["segments"]["SME"]
    load_audited(range(300, 900), signal=False)
    comparison = compared()
    assert comparison["rows"] == 900
    assert comparison["measures"]["auc"]["active"] < first["auc"] - 0.1


def test_a_set_without_a_record_is_compared_only_on_audits_closed_since(db):
    load_audited()
    veritas("train")
    as_a_released_set(datetime(2024, 6, 1))
    load("outcomes", "tin,fiscal_year,closed_on,recovery\n0001,2022,2024-09-01,77\n")
    assert compared()["rows"] == 0
    page = logged_in("analyst").get("/models/2/").text
    assert "There are no audits that neither set has trained on" in page

    recovery = load_audited(range(300, 400), closed="2024-09-01")
    chance = np.array([float(row["p_noncompliant"]) for row in exported("scores")[300:]])
    comparison = compared()
    assert comparison["rows"] == 100
    auc = metrics.auc(recovery > 0, chance)
    assert comparison["measures"]["auc"]["active"] == pytest.approx(auc, abs=0.005)

    veritas("models", "promote", 2)
    assert "has not been compared with set 2" in logged_in("analyst").get("/models/3/").text


def test_a_damaged_active_set_does_not_stop_a_training(db):
    load_audited()
    veritas("train")
    with damaged_model():
        assert compared() is None
