"""Who a model picks: selection rates by size, sector and office."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml.arrays import Array, Columns
from veritas_ml.drift import latest_years
from veritas_ml.metrics import TOP_SHARE
from veritas_ml.model_set import SegmentModel
from veritas_ml.records import size_of
from veritas_ml.recovery import Reading
from veritas_ml.storage import storable
from veritas_ml.timeline import Rows

SIZE_BANDS = np.array(["1 (smallest fifth)", "2", "3", "4", "5 (largest fifth)", "Unknown"])


@storable
@dataclass(frozen=True)
class NewestScores(Columns):
    """How a model scored the newest declarations on file at its training."""

    chance: Array
    amount: Array
    unfamiliar: Array
    size_band: Array  # a position in SIZE_BANDS
    sector: Array
    office: Array


def score_newest(model: SegmentModel, population: Rows, office: Array) -> NewestScores:
    newest = latest_years(population.year)
    rows = population.take(newest)
    scores, size = model.score(rows), size_of(rows.accounts)
    sized = np.sort(size[~np.isnan(size)])
    band = np.where(np.isnan(size), 5, 5 * np.searchsorted(sized, size) // max(len(sized), 1))
    return NewestScores(
        scores.chance, scores.amount, scores.unfamiliar, band, rows.sector, office[newest]
    )


def selection_rates(newest: NewestScores, reading: Reading) -> dict[str, Any]:
    """Of each group's newest declarations: the shares flagged, and in the top tenth."""
    expected = newest.chance * newest.amount
    marks = {
        "flagged": reading.flagged(newest.chance, newest.amount),
        "top_tenth": expected >= np.quantile(expected, 1 - TOP_SHARE),
        "unfamiliar": newest.unfamiliar,
    }

    def rates(groups: Array) -> list[dict[str, Any]]:
        names, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
        shares = {name: np.bincount(group, marked) / counts for name, marked in marks.items()}
        return [
            {"group": name, "declarations": int(counts[at])}
            | {mark: float(share[at]) for mark, share in shares.items()}
            for at, name in enumerate(names.tolist())
        ]

    overall = {name: float(marked.mean()) for name, marked in marks.items()}
    return {
        "all": {"declarations": len(newest), **overall},
        "size": rates(SIZE_BANDS[newest.size_band]),
        "sector": rates(newest.sector),
        "office": rates(newest.office),
    }
