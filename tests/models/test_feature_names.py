"""A stored model finds its features by name, whatever a later release adds or removes."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from apps.core import files
from tests.kit import veritas
from tests.services import ROOT
from veritas_ml.storage import unpack

RELEASED = sorted((ROOT / "tests/operations/released").glob("*.zip"))
# Each change is a file of veritas_ml, a text in it, and what that text becomes.
FIRST_ACCOUNT = ("accounts.py", "BALANCE_SHEET = {", 'BALANCE_SHEET = {"goodwill": "Goodwill",')
LAST_ACCOUNT = ("accounts.py", '"Net profit",', '"Net profit", "wages": "Wages",')
NEW_RATIO = (
    "ratios.py",
    "RATIOS = {",
    'RATIOS = {"cash_to_assets": Ratio("Cash to assets", "percent", "cash", "total_assets"),',
)
SCORE = """
import json, sys, zlib
import numpy as np
from veritas_ml import model_set, storage, timeline
from veritas_ml.accounts import ACCOUNTS

def figures(name):
    return np.random.default_rng(zlib.crc32(name.encode())).lognormal(11, 1, 50)

def every(text):
    return np.full(50, text, dtype=object)

model = storage.unpack(sys.stdin.buffer.read()).segments["SME"]
rows = timeline.Rows(
    id=np.arange(50), firm=np.arange(50), year=np.full(50, 2024), filed=np.full(50, np.nan),
    segment=every("SME"), activity=every("4711"), sector=every("Sales"), covered=np.ones(50, bool),
    accounts=np.column_stack([figures(name) for name in ACCOUNTS]),
    indicators=np.zeros((50, 0)), indicator_names=(),
    prior=np.column_stack([figures("prior " + name) for name in ACCOUNTS]),
    past_recovery=np.tile(figures("audits")[:, None] / 100, 5), past_year=np.full((50, 5), 2021.0),
)
peers = model.peers.of(model.space.matrix(rows), rows.sector)
print(json.dumps([column.tolist() for column in [*vars(model.score(rows)).values(), peers]]))
"""


def scored_by_a_release(folder, *changes):
    """Model set 1 scores fifty made-up firms, under a changed copy of veritas_ml."""
    shutil.copytree(ROOT / "veritas_ml", folder / "veritas_ml")
    for name, old, new in changes:
        path = folder / "veritas_ml" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    command = [sys.executable, "-c", SCORE]
    return subprocess.run(command, cwd=folder, input=files.get("model/1"), capture_output=True)


def check_additions_change_nothing(folder):
    today = scored_by_a_release(folder / "today")
    later = scored_by_a_release(folder / "later", FIRST_ACCOUNT, LAST_ACCOUNT, NEW_RATIO)
    assert today.returncode == 0, today.stderr
    assert later.stdout == today.stdout, later.stderr


@pytest.mark.parametrize("backup", RELEASED, ids=lambda path: path.stem)
def test_new_accounts_and_features_leave_a_released_models_scores_alone(db, backup, tmp_path):
    veritas("restore", backup)
    packed = files.get("model/1")
    manifest = json.loads(zipfile.ZipFile(io.BytesIO(packed)).read("manifest.json"))
    assert list(unpack(packed).segments["SME"].space.names) == manifest["features"]["SME"]
    check_additions_change_nothing(tmp_path)


def test_new_accounts_and_features_leave_a_new_models_scores_alone(trained, tmp_path):
    check_additions_change_nothing(tmp_path)


def test_a_model_that_needs_a_feature_that_is_gone_is_refused(trained, tmp_path):
    said = scored_by_a_release(tmp_path, ("ratios.py", '"cash_ratio"', '"liquidity"')).stderr
    assert b"it needs features that this release does not have (cash_ratio)" in said
