"""Thresholds, strategies and capacities side by side, now and in past years."""

from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from apps.core import files
from apps.planning.brief import Brief
from apps.planning.outlook import Planner
from apps.scoring.models import Backtest
from veritas_ml.cases import judge, merge_years
from veritas_ml.replay import Replay
from veritas_ml.storage import unpack


@lru_cache(maxsize=1)
def _replays(key: str, _made_at: object) -> list[Replay]:
    return list(unpack(files.get(key)))


def _recovered(replay: Replay, strategy: str, threshold: float, capacity: int) -> dict[str, Any]:
    """What the strategy would have picked among the firms that were in fact audited that year."""
    cases = merge_years(replay.cases)
    recovery = np.bincount(np.searchsorted(cases.firm, replay.cases.firm), replay.recovery)
    qualifies, priority = judge(cases, strategy, replace(replay.reading, threshold=threshold))
    picked = np.flatnonzero(qualifies)[np.argsort(-priority[qualifies], kind="stable")][:capacity]
    return {
        "year": replay.year,
        "audited": len(cases),
        "picked": len(picked),
        "recovered": float(recovery[picked].sum()),
    }


def compare(
    segment: str,
    quarter: str,
    thresholds: list[float],
    capacities: list[float],
    strategies: list[str],
    office: int | None = None,
) -> tuple[list[dict[str, Any]], Planner]:
    """Past years are those of the whole country, so one office's comparison has none."""
    planner = Planner(Brief(segment, quarter, capacities[0], office=office))
    latest = None if office else Backtest.objects.defer("summary").first()
    replays = (
        [own for own in _replays(latest.file_key, latest.created_at) if own.segment == segment]
        if latest
        else []
    )
    rows = [
        planner.outlook(strategy, threshold, int(capacity)).figures()
        | {"past": [_recovered(replay, strategy, threshold, int(capacity)) for replay in replays]}
        for capacity, strategy, threshold in product(capacities, strategies, thresholds)
    ]
    return rows, planner
