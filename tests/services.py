"""Real parts for tests and benchmarks: VERITAS's own processes, PostgreSQL, Redis and Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

ROOT = Path(__file__).parent.parent


def program(*names):
    """A program's path. Without it the test is skipped, except in CI, where it fails."""
    import pytest

    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    if found := next(filter(None, (shutil.which(name, path=path) for name in names)), None):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_healthy(url):
    try:
        return requests.get(f"{url}/healthz", timeout=30).status_code == 200
    except requests.RequestException:
        return False


class Process:
    """A process of ours, which can be killed outright and started again."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = list(map(str, command)), Path(log), options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.process.pid)
            for member in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        self.process.wait()


def start_veritas(*arguments, log, env=None):
    command = [sys.executable, ROOT / "manage.py", *arguments]
    return Process(command, log, env=os.environ | (env or {}))


class Redis(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", folder]
        super().__init__([program("redis-server"), *options], Path(folder) / "redis.log")

    def start(self):
        super().start()
        wait_for(lambda: listens(self.port), "Redis")


class PostgreSQL(Process):
    def __init__(self):
        initdb, self.port = Path(program("initdb")), free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="veritas-postgresql-"))
        self.url = f"postgresql://veritas@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        options = {"cwd": self.folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in options:
            shutil.chown(self.folder, "nobody")
        data = self.folder / "data"
        create = [
            initdb,
            "-D",
            data,
            "-U",
            "veritas",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
            "-N",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        command = [
            initdb.with_name("postgres"),
            "-D",
            data,
            "-p",
            self.port,
            "-h",
            "127.0.0.1",
            "-k",
            "",
        ]
        super().__init__(command, self.folder / "log", **options)

    def _accepts(self):
        import psycopg2

        if self.process.poll() is not None:  # a killed server's memory was not released yet
            Process.start(self)
        try:
            psycopg2.connect(self.url).close()
        except psycopg2.OperationalError:
            return False
        return True

    def start(self):
        super().start()
        wait_for(self._accepts, "PostgreSQL")

    def remove(self):
        self.process.send_signal(3)  # an immediate shutdown, which frees its shared memory
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
