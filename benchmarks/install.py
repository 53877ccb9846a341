"""A throw-away install, driven through the `veritas` command as a user would drive it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.services import ROOT, free_port, is_healthy, start_veritas, wait_for


@dataclass
class Ran:
    out: str
    seconds: float
    megabytes: float  # the peak resident size

    @property
    def json(self):
        return json.loads(self.out)


def measure(command, env=None):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), env=env, stdout=out, stderr=err, cwd=ROOT)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{err.read()[-3000:]}")
        return Ran(out.read(), seconds, usage.ru_maxrss / 1024)


class Install:
    def __init__(self, **variables):
        self.home = Path(tempfile.mkdtemp(prefix="veritas-benchmark-"))
        own = {"VERITAS_HOME": str(self.home), "DATABASE_URL": "", "REDIS_URL": ""}
        self.env, self.processes = os.environ | own | variables, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.home, ignore_errors=True)

    def __call__(self, *arguments):
        return measure([sys.executable, ROOT / "manage.py", *arguments], self.env)

    def module(self, name, *arguments):
        """Run one of the benchmarks' own modules in this install, and return what it prints."""
        return measure([sys.executable, "-m", f"benchmarks.{name}", *arguments], self.env).json

    def start(self, *arguments, **variables):
        self.processes.append(
            start_veritas(*arguments, log=self.home / "log", env=self.env | variables)
        )

    def serve(self, command="serve"):
        """The address of a server that answers."""
        port = free_port()
        self.start(command, "--port", port)
        wait_for(lambda: is_healthy(f"http://127.0.0.1:{port}"), "the web server")
        return f"http://127.0.0.1:{port}"

    def stop(self):
        while self.processes:
            self.processes.pop().kill()

    def load(self, kind, frame):
        frame.to_csv(path := self.home / f"{kind}.csv", index=False)
        return self("import", kind, path, "--json")

    def written(self, *arguments):
        import pandas as pd

        self(*arguments, "--out", path := self.home / "out.csv")
        return pd.read_csv(path, dtype={"tin": str})
