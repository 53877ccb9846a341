"""Time and peak memory of every job and page, on fresh synthetic registers, beside the baseline.

This process stays small, because a child's peak memory starts from its parent's.
"""

import argparse
import secrets
import time
from contextlib import ExitStack
from datetime import date

import requests

from benchmarks.install import Install
from tests.services import PostgreSQL, Redis

THRESHOLDS = ",".join(str(1_000 * step) for step in range(1, 21))
BRIEF = ("--segment", "SME", "--quarter", f"{date.today().year}Q4")
LOADS = 20


def show(job, ran, baseline=None):
    against = f"{baseline:9.1f} s {baseline / ran.seconds:6.1f} times" if baseline else ""
    print(f"  {job:28}{ran.seconds:7.2f} s {ran.megabytes:6.0f} MB{against}", flush=True)


def new_install(stack, database):
    if database == "sqlite":
        return stack.enter_context(Install())
    stack.callback((server := PostgreSQL()).remove)
    return stack.enter_context(Install(DATABASE_URL=server.url))


def jobs(veritas, other, size):
    home = veritas.home
    veritas.module("inside", "write", home, size, seed := secrets.randbelow(10**6))
    print(f"  Seed {seed}")
    for install in (veritas, other):
        install("user", "list")
    show("A command without a model", veritas("user", "list"))
    path = home / "declarations.csv"
    show(
        "Import", veritas("import", "declarations", path), other.module("baseline", "import", path)
    )
    show("Import it again", veritas("import", "declarations", path))
    show("Import outcomes", veritas("import", "outcomes", home / "outcomes.csv"))
    trained = veritas("train", "--json")
    show(
        f"Train on {sum(own['rows'] for own in trained.json['segments'].values()):,}, and score",
        trained,
    )
    veritas("settings", "sme_threshold=2000")
    show("Score", veritas("score"), veritas.module("baseline", "score"))
    ours = veritas("whatif", *BRIEF, "--capacity", 100, "--thresholds", THRESHOLDS)
    show("What-if, 20 thresholds", ours, veritas.module("baseline", "whatif", THRESHOLDS))
    show(
        "List of 5,000, as XLSX",
        veritas("plan", *BRIEF, "--capacity", 5_000, "--fill", "--out", home / "list.xlsx"),
    )
    show("Export scores", veritas("export", "scores", "--out", home / "scores.csv"))
    show("Back up", veritas("backup", "--out", home / "backup.zip"))
    ours, theirs = veritas.module("inside", "reasons")
    print(
        f"  Reasons for a case: {1000 * ours:.1f} ms; shap {1000 * theirs:.1f} ms, "
        f"{theirs / ours:.1f} times"
    )


def pages(veritas):
    asked, url, slow = veritas.module("inside", "pages"), veritas.serve("web"), []
    for role, (cookie, addresses) in asked.items():
        for address in addresses:
            seconds = []
            for _ in range(LOADS):
                start = time.perf_counter()
                response = requests.get(
                    url + address, cookies={"sessionid": cookie}, allow_redirects=False
                )
                seconds.append(time.perf_counter() - start)
                assert response.status_code == 200, address
            slow.append((sorted(seconds)[-2], seconds[0], f"{role} {address}"))
    veritas.stop()
    slow.sort(reverse=True)
    print(
        f"  {len(slow)} pages: the middle one's p95 is {1000 * slow[len(slow) // 2][0]:.0f} ms; "
        f"{sum(own[0] > 0.2 for own in slow)} are over 200 ms"
    )
    for p95, first, page in slow[:6]:
        print(
            f"    p95 {1000 * p95:5.0f} ms, first load {1000 * first:5.0f} ms: {page}", flush=True
        )


def workers(stack, veritas):
    stack.callback((redis := Redis(veritas.home)).kill)
    veritas.env["REDIS_URL"], seconds = redis.url, []
    for _ in range(2):
        veritas.start("worker", VERITAS_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        time.sleep(5)
        seconds.append([veritas.module("inside", "queued", kind) for kind in ("train", "score")])
    veritas.stop()
    for job, one, two in zip(("Training", "Scoring"), *seconds, strict=True):
        print(f"  {job} on one worker {one:.1f} s, on two {two:.1f} s: {one / two:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgresql"])
    options = parser.parse_args()
    for database in options.databases:
        for size in options.sizes:
            print(f"\n{size:,} declarations on {database}")
            with ExitStack() as stack:
                veritas = new_install(stack, database)
                jobs(veritas, new_install(stack, database), size)
                pages(veritas)
                if database == "postgresql" and size == options.sizes[-1]:
                    workers(stack, veritas)
