"""The compose file, checked and then run as local processes, since CI has no Docker engine."""

import os
import secrets
import subprocess
import sys

import pytest
import requests
import yaml

from apps.scoring.models import ModelSet
from tests.kit import file_of, load_synthetic, veritas
from tests.portal.kit import FILING, new_key
from tests.services import ROOT, free_port, is_healthy, program, start_veritas, wait_for

SECRETS = {
    "POSTGRES_PASSWORD": secrets.token_hex(16),
    "VERITAS_SECRET_KEY": secrets.token_hex(32),
    "VERITAS_URL": "https://veritas.example",
}


def compose(variables):
    command = [program("docker-compose"), "--env-file", file_of(""), "config"]
    env = {"PATH": os.environ["PATH"]} | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def configured():
    return yaml.safe_load(compose(SECRETS).stdout)["services"]


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(name):
    result = compose({key: value for key, value in SECRETS.items() if key != name})
    assert result.returncode
    assert name in result.stderr


def test_only_the_web_server_is_published_and_everything_has_a_health_check(configured):
    assert [name for name, own in configured.items() if own.get("ports")] == ["web"]
    assert "127.0.0.1" in str(configured["web"]["ports"])
    assert all("healthcheck" in own for own in configured.values())
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()


def test_the_deployment_check_is_clean():
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(
        command,
        env=os.environ | SECRETS | {"DJANGO_ALLOW_ASYNC_UNSAFE": ""},
        capture_output=True,
        text=True,
    )
    assert "no issues (0 silenced)" in done.stdout, done.stderr


def test_the_models_match_their_migrations(db):
    command = [sys.executable, ROOT / "manage.py", "makemigrations", "--check", "--dry-run"]
    assert subprocess.run(command).returncode == 0


def test_its_commands_train_and_serve_with_no_shared_disk_and_log_no_secret(
    db, configured, tmp_path
):
    load_synthetic(tmp_path, 1_000)
    port, key, running = str(free_port()), new_key(), []
    local = {"8000": port, "0.0.0.0": "127.0.0.1"}
    try:
        for name, own in configured.items():
            if own["command"][0] == "veritas":
                env = own["environment"] | {
                    name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL")
                }
                arguments = [local.get(word, word) for word in own["command"][1:]]
                if env["DATABASE_URL"]:  # SQLite is itself a shared file
                    env["VERITAS_HOME"] = str(tmp_path / name)
                running.append(start_veritas(*arguments, log=tmp_path / "log", env=env))
        url = f"http://127.0.0.1:{port}"
        veritas("train", "--queue")
        wait_for(lambda: ModelSet.active() and is_healthy(url), "a model and the web server")
        probe = configured["web"]["healthcheck"]["test"][-1].replace("8000", port)
        subprocess.run([sys.executable, "-c", probe], check=True)
        veritas(*configured["worker"]["healthcheck"]["test"][2:])
        assert (
            requests.get(f"{url}/login/", allow_redirects=False)
            .headers["Location"]
            .startswith("https://")
        )
        headers = {"Authorization": f"Bearer {key}", "X-Forwarded-Proto": "https"}
        for turnover, status in ((8_675_309, 201), ("8675309 dollars", 400)):
            filing = FILING | {"turnover": turnover}
            assert (
                requests.post(f"{url}/api/v1/score/", json=filing, headers=headers).status_code
                == status
            )
    finally:
        for process in running:
            process.kill()
    log = (tmp_path / "log").read_text()
    assert not any(secret in log for secret in (key, "8675309", "Traceback"))
