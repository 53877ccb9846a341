"""A segment's out-of-sample measures, each beside its trivial baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array, Columns
from veritas_ml.features import POSITION
from veritas_ml.members import Examples
from veritas_ml.recovery import Reading


@dataclass(frozen=True)
class Answers(Columns):
    """What the models said of rows that they had not seen, in constant money."""

    chance: Array
    amount: Array
    reaches: Array
    dual_chance: Array
    dual_amount: Array
    flagged: Array


def _question(target: Array, chance: Array, flagged: Array) -> dict[str, Any]:
    return {
        "rows": len(target),
        "model": metrics.classification(target, chance, flagged),
        "baseline": metrics.trivial_classification(target),
        "roc": metrics.roc_curve(target, chance),
        "calibration": metrics.calibration_curve(target, chance),
    }


def _revenue(examples: Examples, rankings: dict[str, Array]) -> dict[str, Any]:
    def shares(rows: Array) -> list[float]:
        recovery = examples.recovery[rows]
        return [metrics.captured_share(score[rows], recovery) for score in rankings.values()]

    draws = dict(zip(rankings, metrics.bootstrap(shares, examples.firm, 100).T, strict=True))
    return {
        name: {
            "captured_share": metrics.captured_share(score, examples.recovery),
            "interval": metrics.interval(draws[name]),
            "gain_over_largest": metrics.interval(draws[name] - draws["largest"]),
            "curve": metrics.revenue_curve(score, examples.recovery).round(4).tolist(),
        }
        for name, score in rankings.items()
    }


def evaluate(examples: Examples, answers: Answers, reading: Reading) -> dict[str, Any]:
    found, recovery, chance = examples.found, examples.recovery, answers.chance
    reached = found & (recovery >= reading.threshold)
    above, expected = chance * answers.reaches, chance * answers.amount
    at_risk = answers.dual_chance * answers.dual_amount
    is_sme = reading.segment == "SME"
    return {
        "rows": len(examples),
        "firms": len(np.unique(examples.firm)),
        "findings": int(found.sum()),
        "years": [int(examples.year.min()), int(examples.year.max())],
        "auc": metrics.auc(found, chance),
        "auc_interval": metrics.interval(
            metrics.bootstrap(
                lambda rows: metrics.auc(found[rows], chance[rows]), examples.firm, 100
            )
        ),
        "threshold": reading.threshold,
        "cut_off": reading.cut_off,
        "questions": {
            "finding": _question(found, chance, answers.flagged if is_sme else chance >= 0.5),
            "layer_2": _question(
                reached[found], answers.reaches[found], answers.reaches[found] >= 0.5
            ),
            "above_threshold": _question(reached, above, above >= 0.5),
            "dual_head": _question(found, answers.dual_chance, answers.dual_chance >= 0.5),
        },
        "money": {
            "model": metrics.errors(recovery, expected),
            "dual_head": metrics.errors(recovery, at_risk),
            "baseline": metrics.errors(recovery, float(recovery.mean())),
            "actual_to_forecast": float(recovery.sum() / expected.sum()),
            "actual_to_forecast_interval": metrics.interval(reading.spread.levels),
        },
        "curve_grid": metrics.CURVE_GRID.tolist(),
        "revenue": _revenue(
            examples,
            {
                "expected": expected,
                "dual_head": at_risk,
                "largest": examples.matrix[:, POSITION["size"]],
                "random": np.zeros(len(examples)),
                "perfect": recovery,
            },
        ),
    }
