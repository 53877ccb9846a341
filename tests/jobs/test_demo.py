"""The command as a program: a new home, the demo, and the wheel."""

import json
import os
import re
import subprocess
import sys
import zipfile

import requests

from apps.demo.economy import make_economy
from tests.services import ROOT, free_port, is_healthy, start_veritas, wait_for
from veritas_ml.accounts import mismatches


def test_the_first_command_creates_a_private_home_and_fails_without_a_traceback(tmp_path):
    env = os.environ | {"VERITAS_HOME": str(tmp_path / "new"), "DATABASE_URL": ""}
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "score"], env=env, capture_output=True
    )
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"no active model" in done.stderr
    assert b"Traceback" not in done.stderr
    for name in (".", "secret_key", "veritas.sqlite3"):
        assert not (tmp_path / "new" / name).stat().st_mode & 0o077


def test_the_demo_serves_each_role_and_says_that_it_is_synthetic(tmp_path):
    port, env = free_port(), {"VERITAS_HOME": str(tmp_path)}
    url = f"http://127.0.0.1:{port}"
    demo = start_veritas("demo", "--size", 2000, "--port", port, log=tmp_path / "log", env=env)
    try:
        wait_for(lambda: is_healthy(url) or demo.process.poll(), "the demo")
        logins = json.loads((tmp_path / "demo/demo.json").read_text())["logins"]
        assert len(set(logins.values())) == 5
        for name, password in logins.items():
            assert re.search(f"{name} +{password}", demo.log.read_text())
            with requests.Session() as browser:
                assert "synthetic" in browser.get(url).text
                form = {"username": name, "password": password}
                form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
                page = browser.post(f"{url}/login/", form).text
            assert "Log out" in page
            assert "synthetic" in page
    finally:
        demo.kill()


def test_synthetic_statements_add_up():
    accounts = make_economy(200, 2024, 3).accounts
    for firm in range(200):
        assert not mismatches({name: int(own[firm, -1]) for name, own in accounts.items()})


def test_the_wheel_carries_the_templates_and_static_files(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
    for folder in ("templates", "static"):
        own = (path for path in (ROOT / folder).rglob("*") if path.is_file())
        assert {f"veritas_site/{path.relative_to(ROOT)}" for path in own} <= names
