"""The endpoint over HTTP, with its key check and durable write, beside `mlflow models serve`."""

import json
import os
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import date
from http.client import HTTPConnection
from itertools import count, cycle

import numpy as np

from apps.demo.files import economy_of, write_files
from benchmarks.install import Install
from benchmarks.rivals import PEERS, with_papers_forest
from tests.services import PostgreSQL, Process, free_port, listens, wait_for

ROUNDS, IN_A_ROUND, CLIENTS, LOAD_SECONDS = 10, 100, 16, 10


class Target:
    def __init__(self, port, path, bodies, status, headers=None):
        self.port, self.path, self.bodies, self.status = port, path, bodies, status
        self.headers = {"Content-Type": "application/json"} | (headers or {})

    def times(self, go_on):
        seconds = []
        with closing(HTTPConnection("127.0.0.1", self.port)) as client:
            while go_on(len(seconds)):
                body = json.dumps(self.bodies()).encode()
                start = time.perf_counter()
                client.request("POST", self.path, body, self.headers)
                response = client.getresponse()
                answer = response.read()
                seconds.append(time.perf_counter() - start)
                assert response.status == self.status, (response.status, answer)
        return seconds


def ours(stack, seed, **variables):
    """Each request is a known taxpayer's new declaration, with all 21 accounts."""
    veritas, today = stack.enter_context(Install(**variables)), date.today()
    economy = economy_of(20_000, seed, today)
    for kind, path in write_files(veritas.home, economy, seed, today).items():
        veritas("import", kind, path)
    veritas("train")
    key = veritas("apikey", "add", "benchmark", "--scores", "--rate", 100_000).out.strip()
    sent, firms = count(), len(economy.firms)

    def filing():
        turn, firm = divmod(next(sent), firms)
        accounts = {
            name: int(own[firm, -1] * 1.05 + turn) / 100 for name, own in economy.accounts.items()
        }
        return {"tin": economy.firms.tin[firm], "fiscal_year": today.year - 1, **accounts}

    port = int(veritas.serve().rpartition(":")[2])
    return Target(port, "/api/v1/score/", filing, 201, {"Authorization": f"Bearer {key}"})


def theirs(stack):
    folder, port = stack.enter_context(Install()).home, free_port()
    _, matrix = with_papers_forest("save", folder, folder / "model")
    options = ["-m", folder / "model", "-p", port, "-w", 2, "--env-manager", "local"]
    env = os.environ | {"PATH": f"{PEERS}:{os.environ['PATH']}", "MLFLOW_DISABLE_TELEMETRY": "true"}
    server = Process(
        [PEERS / "mlflow", "models", "serve", *options], folder / "log", env=env, cwd=folder
    )
    stack.callback(server.kill)
    wait_for(lambda: listens(port), "MLflow")
    rows = cycle(np.nan_to_num(matrix).tolist())
    return Target(port, "/invocations", lambda: {"inputs": [next(rows)]}, 200)


def under_load(target):
    end = time.monotonic() + LOAD_SECONDS
    with ThreadPoolExecutor(CLIENTS) as pool:
        runs = pool.map(target.times, [lambda _: time.monotonic() < end] * CLIENTS)
        return np.concatenate(list(runs))


def main():
    seed = secrets.randbelow(10**6)
    with ExitStack() as stack:
        stack.callback((server := PostgreSQL()).remove)
        targets = {
            "MLflow": theirs(stack),
            "SQLite": ours(stack, seed),
            "PostgreSQL": ours(stack, seed, DATABASE_URL=server.url),
        }
        time.sleep(10)  # the workers are starting
        seconds = {name: [] for name in targets}
        for _ in range(ROUNDS + 1):
            for name, target in targets.items():
                seconds[name].append(target.times(lambda sent: sent < IN_A_ROUND))
        print(
            f"Seed {seed}. One client: median and p99. {CLIENTS} clients: requests a second, p99."
        )
        for name, target in targets.items():
            median, slow = 1000 * np.quantile(seconds[name][1:], [0.5, 0.99])
            loaded = under_load(target)
            print(
                f"{name:11}{median:6.2f} ms {slow:6.1f} ms "
                f"{len(loaded) / LOAD_SECONDS:6.0f}/s {1000 * np.quantile(loaded, 0.99):6.0f} ms"
            )


if __name__ == "__main__":
    main()
