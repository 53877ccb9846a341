"""All that a training decides from out-of-fold outputs, and the report that judges it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.blend import Blend, Outputs, Recipe
from veritas_ml.leaks import find_leaks
from veritas_ml.members import SECTOR_MARK, Examples
from veritas_ml.recovery import Reading, Spread
from veritas_ml.report import Answers, evaluate
from veritas_ml.stacking import choose_recipe, take
from veritas_ml.storage import storable
from veritas_ml.study import FOLDS, Study


@storable
@dataclass(frozen=True)
class Verdict:
    recipe: Recipe
    reading: Reading
    report: dict[str, Any]


def _chance(recipe: Recipe, outputs: Outputs, sector: Array) -> Array:
    chance = np.empty(len(sector))
    for blend, own in recipe.chance_blends(sector):
        chance[own] = blend.chance(take(outputs, own))
    return chance


def _levelled(
    blend: Blend, chance: Array, outputs: Outputs, examples: Examples
) -> tuple[Blend, Array]:
    """Scale amounts so that forecast totals meet actual ones, as far as the gap exceeds noise.

    Also returns bootstrap draws of the ratio of actual to forecast that remains.
    """
    _, firm = np.unique(examples.firm, return_inverse=True)
    actual = np.bincount(firm, examples.recovery)
    forecast = np.bincount(firm, chance * blend.amount(outputs))
    generator = np.random.default_rng(0)
    samples = (generator.integers(len(actual), size=len(actual)) for _ in range(400))
    ratios = np.array([actual[firms].sum() / forecast[firms].sum() for firms in samples])
    gap = np.log(actual.sum() / forecast.sum())
    noise = np.var(ratios) / np.mean(ratios) ** 2
    shift = gap * max(0.0, 1 - noise / (gap**2 + 1e-12))
    return replace(blend, calibration=blend.calibration + [0, shift]), ratios / np.exp(shift)


def _decide(
    study: Study, outputs: Outputs, examples: Examples
) -> tuple[Recipe, Reading, dict[str, Any]]:
    """Every choice that is made from out-of-fold outputs."""
    recipe, evidence = choose_recipe(outputs, examples, study.sectors)
    chance, found = _chance(recipe, outputs, examples.sector), examples.found
    amount, levels = _levelled(recipe.amount, chance, outputs, examples)
    dual_chance = recipe.dual_chance.chance(outputs)
    dual_amount, _ = _levelled(recipe.dual_amount, dual_chance, outputs, examples)
    # For calibrated chances, half of the best F1 is the cut-off that attains it.
    cut_off = max(metrics.best_f1(found, chance) / 2, float(found.mean()))
    reading = Reading(
        segment=study.segment,
        threshold=round(float(np.median(examples.recovery[found])), 2),
        cut_off=0.5 if study.segment == "LT" else round(cut_off, 4),
        spread=Spread.fit(np.log(examples.recovery[found] / amount.amount(outputs)[found]), levels),
    )
    return replace(recipe, amount=amount, dual_amount=dual_amount), reading, evidence


def _held_out_answers(study: Study, outputs: Outputs, threshold: float) -> Answers:
    """Each fold's answers under choices made from the other folds alone."""
    examples = study.examples
    answers = Answers(*[*np.zeros((5, len(examples))), np.zeros(len(examples), dtype=bool)])
    for held in (examples.fold == fold for fold in range(FOLDS)):
        recipe, reading, _ = _decide(study, take(outputs, ~held), examples.take(~held))
        reading, own = replace(reading, threshold=threshold), take(outputs, held)
        chance, amount = _chance(recipe, own, examples.sector[held]), recipe.amount.amount(own)
        answers.chance[held], answers.amount[held] = chance, amount
        answers.reaches[held] = reading.spread.reaches(amount, threshold)
        answers.flagged[held] = reading.flagged(chance, amount)
        answers.dual_chance[held] = recipe.dual_chance.chance(own)
        answers.dual_amount[held] = recipe.dual_amount.amount(own)
    return answers


def judge_folds(study: Study, folds: Sequence[Outputs]) -> Verdict:
    """`folds` holds each member's outputs on each fold that it was fitted without."""
    examples = study.examples
    outputs = {name: np.zeros(len(examples)) for name in folds[0]}
    for fold, own in enumerate(folds):
        for name, values in own.items():
            outputs[name][examples.fold == fold] = values
    recipe, reading, evidence = _decide(study, outputs, examples)
    answers = _held_out_answers(study, outputs, reading.threshold)
    report = evaluate(examples, answers, reading) | evidence
    report |= {
        "leaks": find_leaks(examples, study.space),
        "features": list(study.space.names),
        "chance_weights": recipe.pooled.weights,
        "amount_weights": recipe.amount.weights,
        "sector_weights": {
            sector: {
                name.rpartition(SECTOR_MARK)[2]: weight for name, weight in blend.weights.items()
            }
            for sector, blend in recipe.sectors.items()
        },
    }
    return Verdict(recipe, reading, report)
