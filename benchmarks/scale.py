"""Time and peak memory of every job and page, on fresh synthetic registers, beside the baseline.

This process stays small, because a child's peak memory starts from its parent's.
"""

import argparse
import atexit
import secrets
import time
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.browsing import QUARTER, browse
from benchmarks.install import Install
from tests.services import PostgreSQL, Redis

THRESHOLDS = ",".join(str(1_000 * step) for step in range(1, 21))
BRIEF = ("--segment", "SME", "--quarter", QUARTER)
LARGEST_WORKBOOK = 100_000


class Report:
    """Prints each job's line, with how much longer it took than at the size before."""

    def __init__(self):
        self.before = {}

    def __call__(self, job, ran, baseline=None, note=""):
        seconds = ran if isinstance(ran, float) else ran.seconds
        memory = "" if isinstance(ran, float) else f"{ran.megabytes:.0f} MB"
        growth = f"×{seconds / self.before[job]:.1f}" if job in self.before else ""
        against = f"baseline {baseline:.1f} s, {baseline / seconds:.1f} times" if baseline else ""
        print(f"  {job:34}{seconds:7.2f} s{memory:>9}{growth:>7}  {against}{note}", flush=True)
        self.before[job] = seconds


@contextmanager
def new_install(database):
    with ExitStack() as stack:
        variables = {}
        if database == "postgresql":
            stack.callback((server := PostgreSQL()).remove)
            variables["DATABASE_URL"] = server.url
        install = stack.enter_context(Install(**variables))
        install("user", "list")
        yield install


def imports(show, veritas, empty, size):
    """`empty` makes another install, which holds nothing."""
    veritas.module("inside", "write", veritas.home, size, seed := secrets.randbelow(10**6))
    print(f"  Seed {seed}")
    show("A command without a model", veritas("user", "list"))
    path = veritas.home / "declarations.csv"
    with empty() as other:
        baseline = other.module("baseline", "import", path)
    show("Import", veritas("import", "declarations", path), baseline)
    with empty() as other:
        other.start("worker")
        other.module("inside", "queued_import", "taxpayers", path.with_stem("taxpayers"), "dry")
        show(
            "Import, on a worker",
            other.module("inside", "queued_import", "declarations", path),
            baseline,
        )
    show("Import it again", veritas("import", "declarations", path))
    with empty() as other:
        show("Import Parquet", other("import", "declarations", path.with_suffix(".parquet")))
    show("Import outcomes", veritas("import", "outcomes", path.with_stem("outcomes")))


def models(show, veritas):
    trained = veritas("train", "--json")
    rows = sum(own["rows"] for own in trained.json["segments"].values())
    show("Train, and score", trained, note=f"on {rows:,} audited years")
    veritas("settings", "sme_threshold=2000")
    show("Score", veritas("score"), baseline := veritas.module("baseline", "score"))
    veritas.start("worker")
    veritas.module("inside", "queued", "score")  # it loads XGBoost
    show("Score, on a worker", veritas.module("inside", "queued", "score"), baseline)
    veritas.stop()
    ours, theirs = veritas.module("inside", "reasons")
    print(
        f"  Reasons for a case: {1000 * ours:.1f} ms; shap {1000 * theirs:.1f} ms, "
        f"{theirs / ours:.1f} times"
    )


def lists(show, veritas):
    """Returns the what-if's baseline."""
    ours = veritas("whatif", *BRIEF, "--capacity", 100, "--thresholds", THRESHOLDS)
    show(
        "What-if, 20 thresholds", ours, baseline := veritas.module("baseline", "whatif", THRESHOLDS)
    )
    path = veritas.home / "list.xlsx"
    show(
        "List of 5,000, as XLSX",
        veritas("plan", *BRIEF, "--capacity", 5_000, "--fill", "--out", path),
    )
    return baseline


def exports(show, veritas, empty, size):
    for kind in ("scores", "declarations"):
        show(f"Export {kind}", veritas("export", kind, "--out", veritas.home / "out.csv"))
    show("Back up", veritas("backup", "--out", path := veritas.home / "backup.zip"))
    with empty() as other:
        show("Restore", other("restore", path))
    if size <= LARGEST_WORKBOOK:
        path = veritas.home / "out.xlsx"
        show("Export declarations as XLSX", veritas("export", "declarations", "--out", path))
        with empty() as other:
            show("Import XLSX", other("import", "declarations", path))


def workers(veritas):
    redis, seconds = Redis(veritas.home), []
    atexit.register(redis.kill)
    veritas.env["REDIS_URL"] = redis.url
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
        show, empty = Report(), partial(new_install, database)
        for size in options.sizes:
            print(f"\n{size:,} declarations on {database}")
            with empty() as veritas:
                imports(show, veritas, empty, size)
                models(show, veritas)
                what_if = lists(show, veritas)
                exports(show, veritas, empty, size)
                if database == "postgresql" and size == options.sizes[-1]:
                    workers(veritas)
                browse(show, veritas, THRESHOLDS, what_if)
