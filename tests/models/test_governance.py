"""Training, scoring and promoting, through the commands."""

import io
import json
import subprocess
import sys
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.core import files
from apps.core.models import Chunk
from apps.scoring.models import ModelSet, Score
from apps.scoring.upkeep import keep_drift_fresh
from tests.kit import damaged_model, exported, file_of, load, load_synthetic, logged_in, veritas
from tests.portal.kit import YEAR, Portal
from tests.services import ROOT
from veritas_ml.storage import UnreadableModelError, unpack


def history(extra=None, rows=range(200), segment="SME"):
    """Two hundred audited firms. `extra` is a formula for an indicator."""
    recovery = {n: (n % 3 == 0) * (100 + 37 * n % 900) for n in rows}
    load(
        "declarations",
        "tin,fiscal_year,segment,turnover,x_line\n"
        + "".join(
            f"{n:03},2022,{segment},{1000 + 7919 * n % 5000},{extra(won) if extra else n % 7}\n"
            for n, won in recovery.items()
        ),
    )
    load(
        "outcomes",
        "tin,fiscal_year,closed_on,recovery\n"
        + "".join(f"{n:03},2022,2024-01-01,{won}\n" for n, won in recovery.items()),
    )


def sets_in_scores():
    return {row["model_set"] for row in exported("scores")}


def test_the_first_set_is_active_and_later_ones_wait_until_promoted(db):
    history()
    first = veritas("train", "--json").json
    before = exported("scores")
    assert first["active"]
    assert not veritas("train", "--seed", 9, "--json").json["active"]
    assert exported("scores") == before
    assert "Active set 1" in veritas("models", "show").out
    veritas("models", "promote", 2)
    assert sets_in_scores() == {"2"}
    veritas("models", "rollback")
    assert exported("scores") == before


def test_a_segment_with_too_little_history_is_unscored_and_says_what_it_lacks(db):
    history()
    history(rows=range(200, 210), segment="LT")
    said = veritas("train").err
    assert "LT is not scored: a model needs 60 declarations with a closed audit (it has 10)" in said
    assert {row["segment"] for row in exported("scores")} == {"SME"}
    options = ["--segment", "LT", "--quarter", "2024Q1", "--capacity", 5, "--out", file_of("")]
    assert "LT is not scored" in veritas("plan", *options, status=1).err


def test_the_same_data_and_seed_give_the_same_model_in_any_order(db, database):
    history()
    first = veritas("train", "--json").json["checksum"]
    database.restore("empty")
    history(rows=range(199, -1, -1))
    assert veritas("train", "--json").json["checksum"] == first
    assert veritas("train", "--seed", 1, "--json").json["checksum"] != first


def test_a_column_that_gives_the_answer_away_is_named_and_blocks_promotion(db):
    history(lambda recovery: recovery // 10)
    assert "x_line gives the answer away" in veritas("train", "--promote").err
    assert ModelSet.active() is None
    assert "x_line" in veritas("models", "promote", status=1).err
    assert veritas("train", "--exclude", "x_line", "--json").json["active"]


def test_the_papers_architecture_and_feature_selection_train(db):
    history()
    report = veritas("train", "--architecture", "paper", "--select-features", "--json").json
    model = unpack(files.get("model/1")).segments["SME"]
    assert [len(bias) for _, bias in model.members["network"].layers][1:] == [1000, 500, 250, 50, 2]
    assert report["segments"]["SME"]["dropped_features"]


def test_only_changed_taxpayers_are_scored_again_and_banks_are_not_covered(trained):
    assert veritas("score", "--json").json["scored"] == 0
    head = "tin,fiscal_year,segment,activity_code,turnover\n"
    load("declarations", head + "new,2024,SME,4711,5000\nbank,2024,SME,6419,5000\n")
    result = veritas("score", "--json").json
    assert (result["scored"], result["not_covered"]) == (1, 1)
    assert Score.objects.live().filter(taxpayer__tin__in=["new", "bank"]).count() == 1


def test_any_threshold_is_read_from_the_stored_scores(trained):
    zero, high = (exported("scores", "--threshold", threshold) for threshold in (0, 50_000))
    assert all(row["p_above_threshold"] == row["p_noncompliant"] for row in zero)
    assert all(float(row["p_above_threshold"]) <= float(row["p_noncompliant"]) for row in high)
    large = [row for row in high if row["segment"] == "LT"]
    assert {row["flagged"] for row in large} == {"true", "false"}
    assert all(
        (row["flagged"] == "true") == (float(row["p_above_threshold"]) >= 0.5) for row in large
    )


def test_the_cut_off_can_be_overridden(trained):
    veritas("settings", "sme_cut_off=80%")
    small = [row for row in exported("scores") if row["segment"] == "SME"]
    assert all((row["flagged"] == "true") == (float(row["p_noncompliant"]) >= 0.8) for row in small)


def test_a_model_set_is_plain_data_and_damage_is_noticed(trained):
    packed = files.get("model/1")
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npz", "ubj"}
    assert (manifest["format"], manifest["seed"]) == (2, 0)
    with pytest.raises(UnreadableModelError):
        unpack(packed[:5000] + b"damage" + packed[5006:])
    with damaged_model():
        assert "Model set 1 cannot be used" in veritas("score", status=1).err


def test_drift_shows_when_new_declarations_differ(trained):
    def drifted():
        return veritas("models", "show", "--json").json["drift"]["SME"]["drifted"]

    before, year = drifted(), max(int(row["fiscal_year"]) for row in exported("scores")) + 1
    rows = "".join(f"n{n},{year},SME,{n + 1},5\n" for n in range(300))
    load("declarations", "tin,fiscal_year,segment,turnover,total_assets\n" + rows)
    assert drifted() > before + 10


def test_the_back_test_sets_our_ranking_beside_the_baselines(db, tmp_path):
    load_synthetic(tmp_path, 2_000)
    summary = veritas("backtest", "--json").json
    rankings = summary["segments"]["SME"]["rankings"]
    assert summary["segments"]["SME"]["years"][0]["rankings"]["veritas"]["curve"][-1] == 1
    assert {"paper_cascade", "largest_assets", "largest_turnover"} <= set(rankings)
    shares = [rankings[name]["captured_share"] for name in ("random", "veritas", "perfect")]
    assert shares == sorted(shares)
    assert shares[0] == pytest.approx(0.05)


def test_the_drift_panel_follows_an_import_at_once_and_filings_by_the_hour(trained, monkeypatch):
    def counted():
        return analyst.get("/models/1/drift/").context["drift"]["declarations"]

    analyst, now = logged_in("analyst"), timezone.now()
    monkeypatch.setattr("apps.scoring.monitoring.timezone.now", lambda: now)
    keep_drift_fresh()
    Portal().file(fiscal_year=YEAR - 1)
    before = counted()
    now += timedelta(hours=1)
    assert counted() == before + 1
    load("declarations", f"tin,fiscal_year,segment,cash\nnew-2,{YEAR - 1},SME,1\n")
    assert counted() == before + 2
    assert Chunk.objects.filter(key__startswith="drift/").count() == 1


def test_scoring_loads_neither_scikit_learn_nor_pandas(trained):
    veritas("settings", "sme_threshold=5")
    command = [sys.executable, "-X", "importtime", ROOT / "manage.py", "score"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Scored" in said
    assert [name in said for name in ("xgboost.core", "sklearn.base", "pandas.core")] == [
        True,
        False,
        False,
    ]
