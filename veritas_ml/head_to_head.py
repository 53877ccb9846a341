"""Sets a new model beside the active one, on the same audits.

No audit is judged by a model that learned from it. The new model answers out of fold. The active
one scores the audits that came after its training, and answers out of fold for the earlier ones.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array, Columns, matches
from veritas_ml.features import POSITION
from veritas_ml.members import Examples
from veritas_ml.model_set import SegmentModel
from veritas_ml.records import Audits
from veritas_ml.single_years import chance_of_a_total
from veritas_ml.timeline import Rows
from veritas_ml.training_record import TrainingRecord

FEWEST_ROWS, FEWEST_OF_A_KIND = 30, 5
MEASURES = ("captured_share", "auc", "brier", "mae")


@dataclass(frozen=True)
class Predictions(Columns):
    """For each audited declaration, in the money of its year. NaN where there is no fair one."""

    chance: Array
    expected: Array


def out_of_fold(record: TrainingRecord) -> Predictions:
    held_out = record.held_out
    return Predictions(held_out.chance, held_out.chance * held_out.amount * record.price_level)


def _scored(model: SegmentModel, rows: Rows) -> Predictions:
    scores = model.score(rows)
    chance = chance_of_a_total(scores.chance, model.recipe.tries)
    return Predictions(chance, scores.chance * scores.amount)


def predict_with_record(
    model: SegmentModel, record: TrainingRecord, rows: Rows, keys: Array
) -> Predictions:
    predictions, order = _scored(model, rows), np.argsort(record.keys)
    learned, position = matches(record.keys[order], keys)
    earlier = out_of_fold(record).take(order[position])
    predictions.chance[learned], predictions.expected[learned] = earlier.chance, earlier.expected
    return predictions


def predict_after(model: SegmentModel, day: float, rows: Rows, audits: Audits) -> Predictions:
    """For a model that kept no record: only years whose first outcome closed after its training.

    Replaced outcomes count too, since a correction can move the closing date of a known audit.
    """
    known = audits.take(audits.closed <= day)
    row, audit = matches(known.firm, rows.firm)
    covers = (known.first_year[audit] <= rows.year[row]) & (
        rows.year[row] <= known.last_year[audit]
    )
    predictions = _scored(model, rows)
    predictions.chance[row[covers]] = predictions.expected[row[covers]] = np.nan
    return predictions


def compare(examples: Examples, record: TrainingRecord, active: Predictions) -> dict[str, Any]:
    """Each measure for both, with a paired 90% interval of the new one's less the active one's."""
    fair = ~np.isnan(active.chance)
    examples, level = examples.take(fair), record.price_level[fair]
    found, recovery = examples.found, examples.recovery
    counts = {"rows": len(found), "findings": int(found.sum())}
    if len(found) < FEWEST_ROWS or min(found.sum(), (~found).sum()) < FEWEST_OF_A_KIND:
        return counts
    new, active = out_of_fold(record).take(fair), active.take(fair)

    def measure(predictions: Predictions, rows: Array) -> Array:
        chance, expected = predictions.chance[rows], predictions.expected[rows] / level[rows]
        return np.array(
            [
                metrics.captured_share(expected, recovery[rows]),
                metrics.auc(found[rows], chance),
                metrics.brier(found[rows], chance),
                metrics.errors(recovery[rows], expected)["mae"],
            ]
        )

    every = np.arange(len(found))
    draws = metrics.bootstrap(
        lambda rows: measure(new, rows) - measure(active, rows), examples.firm, 100
    )
    columns = zip(MEASURES, measure(new, every), measure(active, every), draws.T, strict=True)
    return counts | {
        "largest": metrics.captured_share(examples.matrix[:, POSITION["size"]], recovery),
        "measures": {
            name: {
                "new": float(ours),
                "active": float(theirs),
                "difference": metrics.interval(gaps),
            }
            for name, ours, theirs, gaps in columns
        },
    }
