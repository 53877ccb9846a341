"""A segment's out-of-sample measures, each beside its trivial baseline."""

from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.features import POSITION
from veritas_ml.held_out import HeldOut
from veritas_ml.members import Examples
from veritas_ml.recovery import Reading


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


def questions(answers: HeldOut, reading: Reading) -> dict[str, Any]:
    """The part of a report that depends on the threshold and the cut-off."""
    found, chance, reaches = answers.found, answers.chance, answers.reaches
    reached = found & (answers.recovery >= reading.threshold)
    above, may_flag = chance * reaches, not reading.guessing
    said_finding = answers.flagged if reading.segment == "SME" else chance >= 0.5
    return {
        "threshold": reading.threshold,
        "cut_off": reading.cut_off,
        "questions": {
            "finding": _question(found, chance, said_finding & may_flag),
            "layer_2": _question(reached[found], reaches[found], reaches[found] >= 0.5),
            "above_threshold": _question(reached, above, (above >= 0.5) & may_flag),
            "dual_head": _question(found, answers.dual_chance, answers.dual_chance >= 0.5),
        },
    }


def evaluate(examples: Examples, answers: HeldOut, reading: Reading) -> dict[str, Any]:
    recovery, expected = examples.recovery, answers.chance * answers.amount
    at_risk = answers.dual_chance * answers.dual_amount
    return {
        "rows": len(examples),
        "firms": len(np.unique(examples.firm)),
        "findings": int(examples.found.sum()),
        "lowered_recoveries": int(examples.lowered.sum()),
        "years": [int(examples.year.min()), int(examples.year.max())],
        **questions(answers, reading),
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
