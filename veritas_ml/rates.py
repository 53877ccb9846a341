"""Who a model picks: selection rates by size, sector and office."""

from typing import Any

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.drift import latest_years
from veritas_ml.metrics import TOP_SHARE
from veritas_ml.model_set import SegmentModel
from veritas_ml.records import size_of
from veritas_ml.timeline import Rows

SIZE_BANDS = np.array(["1 (smallest fifth)", "2", "3", "4", "5 (largest fifth)", "Unknown"])


def selection_rates(model: SegmentModel, population: Rows, office: Array) -> dict[str, Any]:
    """Of each group's newest declarations: the shares flagged, and in the top tenth."""
    newest = latest_years(population.year)
    rows, office = population.take(newest), office[newest]
    scores = model.score(rows)
    flagged = model.reading.flagged(scores.chance, scores.amount)
    expected = scores.chance * scores.amount
    top = expected >= np.quantile(expected, 1 - TOP_SHARE)
    size = size_of(rows.accounts)
    sized = np.sort(size[~np.isnan(size)])
    band = np.where(np.isnan(size), 5, 5 * np.searchsorted(sized, size) // max(len(sized), 1))

    def rates(own: Array) -> dict[str, Any]:
        return {
            "declarations": int(own.sum()),
            "flagged": float(flagged[own].mean()),
            "top_tenth": float(top[own].mean()),
            "unfamiliar": float(scores.unfamiliar[own].mean()),
        }

    groupings = {"size": SIZE_BANDS[band], "sector": rows.sector, "office": office}
    return {"all": rates(np.ones(len(rows), dtype=bool))} | {
        name: [{"group": group, **rates(groups == group)} for group in sorted(set(groups.tolist()))]
        for name, groups in groupings.items()
    }
