"""The endpoint against its own schema, over HTTP."""

import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.portal.kit import new_key
from tests.services import free_port, is_healthy, start_veritas, wait_for


@pytest.fixture
def url(trained, tmp_path):
    port = free_port()
    server = start_veritas("web", "--port", port, "--processes", 1, log=tmp_path / "log")
    try:
        wait_for(lambda: is_healthy(f"http://127.0.0.1:{port}"), "the web server")
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()


def test_schemathesis_finds_no_fault(url, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/api/v1/schema/"]
    options = [
        "--checks",
        checks,
        "--max-examples",
        "40",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
    ]
    key = ["--header", f"Authorization: Bearer {new_key('--rate', 100_000)}"]
    done = subprocess.run([*command, *options, *key], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


def test_a_body_of_no_stated_length_is_read_up_to_the_limit(url):
    headers = {"Authorization": f"Bearer {new_key()}", "Content-Type": "application/json"}

    def send(*parts):
        return requests.post(f"{url}/api/v1/score/", iter(parts), headers=headers).status_code

    assert send(b'{"tin": "1", "fiscal_year": 2022,', b'"segment": "SME", "cash": 1}') == 201
    assert send(*[b" " * 1024] * 257) == 413
