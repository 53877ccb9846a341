"""What a benchmark needs from inside an install. It runs in that install's environment."""

import json
import os
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "veritas_site.settings"


def write(folder, size, seed):
    import pyarrow.csv
    import pyarrow.parquet

    from apps.demo.files import economy_of, write_files

    today = date.today()
    path = write_files(Path(folder), economy_of(int(size), int(seed), today), int(seed), today)[
        "declarations"
    ]
    texts = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(("tin", "activity_code"), "string")
    )
    pyarrow.parquet.write_table(
        pyarrow.csv.read_csv(path, convert_options=texts), path.with_suffix(".parquet")
    )


def reasons():
    """Median seconds to word both sets of reasons for one case, and shap's on a forest."""
    import numpy as np
    from django.conf import settings

    from apps.core.models import Policy
    from apps.scoring.loading import active_set, models_of
    from apps.scoring.reasons import explain, rows_of
    from benchmarks.rivals import with_papers_forest

    models, seconds = models_of(active_set()), []
    rows = rows_of(np.arange(1, 201), np.full(200, date.today().year - 2), Policy.current(), models)
    for at in range(len(rows)):
        start = time.perf_counter()
        explain(models, rows.take(slice(at, at + 1)))
        seconds.append(time.perf_counter() - start)
    return np.median(seconds), float(with_papers_forest("explain", settings.HOME)[0])


def pages():
    """For each role, a logged-in cookie and the pages to ask for."""
    from tests.kit import logged_in
    from tests.pages import OFFICE, furnish

    plan, addresses = "/plans/1/", furnish()
    queue = [f"/declarations/?{query}" for query in (
        "", "page=99999", "sort=name", "sort=name&page=99999", "sort=-chance", "sort=-anomaly",
        "sort=year&page=500", "show=all", "show=all&sort=name&page=99999", "show=unfamiliar",
        "q=cedar", "q=0001", "q=nothing", "segment=LT&sector=Sales", "show=referral",
    )]  # fmt: skip
    named = {
        "controller": "my-cases firm open-case",
        "head": "plans plan build-plan submit-plan",
        "director": "what-if results rules scenario model-set model-drift backtest factors",
        "analyst": "data model-sets jobs lab",
        "administrator": "users offices keys settings events",
    }
    more = {"controller": queue, "head": [*queue, plan, f"{plan}?page=999&sort=name"]}
    return {
        role: (
            logged_in(role, OFFICE if role == "controller" else None).cookies["sessionid"].value,
            [addresses[name] for name in names.split()] + more.get(role, []),
        )
        for role, names in named.items()
    }


def queued(kind, parameters=None):
    """The seconds that the workers take over a job."""
    from django.utils import timezone

    from apps.jobs import queue
    from apps.register.models import Change
    from apps.scoring.models import Sheet
    from apps.scoring.scoring import discard_sheets
    from tests.services import wait_for

    if kind == "score":
        # Else whichever run came five minutes after an earlier one would delete that one's scores.
        Sheet.objects.exclude(state="live").update(changed_at=timezone.now() - timedelta(days=1))
        discard_sheets()
        Change.objects.create()
    job = queue.submit(kind, parameters)
    wait_for(lambda: time.sleep(0.5) or job.refresh_from_db() or not job.is_live, kind, 3600)
    assert job.state == "done", job.message
    return (job.finished_at - job.started_at).total_seconds()


def queued_import(kind, path, dry=""):
    files = [{"name": Path(path).name, "path": path}]
    return queued("import", {"kind": kind, "files": files, "dry_run": bool(dry)})


if __name__ == "__main__":
    django.setup()
    from django.test.utils import setup_test_environment

    setup_test_environment()
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
