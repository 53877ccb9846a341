"""The back-test job."""

from dataclasses import asdict
from typing import Any

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.jobs.parts import one_blas_thread, run_parts
from apps.jobs.run import Run
from apps.scoring.history import entered_prices, read_history
from apps.scoring.models import Backtest, ModelSet
from apps.scoring.training import options_of
from veritas_ml import backtest as ml
from veritas_ml.metrics import CURVE_GRID
from veritas_ml.replay import summarise
from veritas_ml.storage import pack, unpack
from veritas_ml.timeline import audited_rows


@one_blas_thread()
def backtest_part(
    run: Run, register: str, segment: str, year: int, options: dict[str, Any]
) -> None:
    known = unpack(files.get(register))
    replay = ml.replay(
        known,
        audited_rows(known),
        segment,
        year,
        options_of(options),
        entered_prices(Policy.current()),
    )
    run.keep(pack(replay))


@one_blas_thread()
def backtest(run: Run, seed: int | None = None) -> None:
    """It trains as the active model set was trained."""
    policy, active = Policy.current(), ModelSet.active()
    options = asdict(
        options_of((active.options if active else {}) | ({} if seed is None else {"seed": seed}))
    )
    run.progress(0.02, "Reading the audits")
    register = read_history(policy).register
    testable, skipped = ml.testable_years(audited_rows(register))
    if not testable:
        raise Refusal(
            "No year can be back-tested. A year needs enough audits closed before it to train on, "
            f"and {ml.FEWEST_TEST_ROWS} audited declarations of its own."
        )
    key = run.share("register", pack(register))
    parts = [
        {"register": key, "segment": segment, "year": year, "options": options}
        for segment, year in testable
    ]
    results = run_parts(run, "backtest_part", parts, "Replaying past years", (0.05, 0.9))
    replays = [unpack(files.get(result["key"])) for result in results]
    run.progress(0.92, "Drawing the intervals")
    summary = {
        "synthetic": policy.synthetic,
        "options": options,
        "curve_grid": CURVE_GRID.tolist(),
        "skipped": skipped,
        "segments": {
            segment: summarise([each for each in replays if each.segment == segment])
            for segment in dict(testable)
        },
    }
    packed = pack(replays)
    with run.publishing():
        stored = Backtest.objects.create(summary=summary)
        files.put(stored.file_key, packed)
        run.result["backtest"] = stored.pk
