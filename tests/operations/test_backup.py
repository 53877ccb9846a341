import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from django.apps import apps
from django.db import DatabaseError

from apps.core.models import Event
from apps.scoring.ledger import recent_scores
from apps.scoring.models import Sheet
from tests.kit import exported, file_of, load, logged_in, planned, veritas
from tests.pages import furnish
from tests.portal.kit import Portal
from tests.services import ROOT

RELEASED = Path(__file__).parent / "released"


def everything():
    ours = [model for model in apps.get_models() if model.__module__.startswith("apps.")]
    return {
        model: [
            [bytes(cell) if isinstance(cell, memoryview) else cell for cell in row]
            for row in model.objects.order_by("pk").values_list()
        ]
        for model in ours
        if model is not Event
    }


def test_a_backup_comes_back_whole_by_way_of_a_sqlite_install(trained, database, tmp_path):
    """With the services, this goes from PostgreSQL to SQLite and back."""
    furnish('Été "ا"')
    portal = Portal()
    receipt, before = portal.file().json()["receipt"], everything()
    veritas("backup", "--out", first := tmp_path / "first")
    assert not first.stat().st_mode & 0o077
    logged = list(Event.objects.values_list())
    elsewhere = os.environ | {"VERITAS_HOME": str(tmp_path / "home"), "DATABASE_URL": ""}
    for arguments in (["restore", first], ["backup", "--out", tmp_path / "second"]):
        subprocess.run([sys.executable, ROOT / "manage.py", *arguments], env=elsewhere, check=True)
    database.restore("empty")
    veritas("restore", tmp_path / "second")
    assert everything() == before
    assert list(Event.objects.values_list())[3:] == logged
    assert portal.file().json()["receipt"] == receipt
    assert portal.file(tin="next").status_code == 201


def test_restore_refuses_to_overwrite_and_refuses_damage(db, database, tmp_path):
    load("declarations", "tin,fiscal_year,segment,cash\n1,2022,SME,1\n")
    veritas("backup", "--out", path := tmp_path / "backup")
    assert "never overwrites" in veritas("restore", path, status=1).err
    database.restore("empty")
    whole = path.read_bytes()
    for damaged in (whole[:-100], whole[:200] + b"damage" + whole[206:], b""):
        assert "damaged" in veritas("restore", file_of(damaged), status=1).err
    assert exported("declarations") == []


def with_migrations(path, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(changed := file_of(""), "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        new.writestr(
            "manifest.json", json.dumps(manifest | {"migrations": change(manifest["migrations"])})
        )
        for name in set(old.namelist()) - {"manifest.json"}:
            new.writestr(name, old.read(name))
    return changed


def test_a_later_backup_is_refused_and_an_earlier_one_gets_a_protected_log(db, database, tmp_path):
    veritas("user", "add", "someone", "--role", "head")
    veritas("backup", "--out", path := tmp_path / "backup")
    database.restore("empty")
    later = with_migrations(path, lambda names: [*names, ["core", "9999_later"]])
    assert "Install that" in veritas("restore", later, status=1).err
    veritas("restore", RELEASED / "0.1.0.zip")
    with pytest.raises(DatabaseError):
        Event.objects.all().delete()


@pytest.mark.parametrize("backup", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_what_a_release_stored_still_opens_and_scores_the_same(db, backup):
    """Each backup holds a small synthetic register, a model set, and that set's scores."""
    veritas("restore", backup)
    stored = exported("scores")
    veritas("settings", "uncovered_codes=641,65,99")
    for then, now in zip(stored, exported("scores"), strict=True):
        for name in ("p_noncompliant", "expected_recovery", "revenue_at_risk", "anomaly_score"):
            assert float(now[name]) == pytest.approx(float(then[name]), rel=1e-4, abs=1e-4)
    assert len(stored) > 100


@pytest.mark.parametrize("backup", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_release_s_scores_are_browsed_and_planned_without_scoring_again(db, backup):
    veritas("restore", backup)
    sheet, director = Sheet.objects.live().get(), logged_in("director", name="new director")
    assert recent_scores(sheet).count() < sheet.scores.count() / 2
    assert Portal().file().status_code == 201
    shown = director.get("/declarations/?show=all").context["rows"]
    assert shown.count == sheet.scores.count()
    assert planned("--fill", capacity=5)
    assert Sheet.objects.live().get() == sheet
