"""Trains one segment, in parts that can run on separate workers.

Parts 0 to 4 each fit every member without one fold, and return their outputs on it. The last
part fits the members on everything. `assemble` then chooses how they combine.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.blend import Blend, Outputs, Recipe
from veritas_ml.drift import Reference, latest_years
from veritas_ml.leaks import find_leaks
from veritas_ml.members import SECTOR_MARK, Examples, Members, fit_members
from veritas_ml.model_set import SegmentModel
from veritas_ml.novelty import Novelty
from veritas_ml.options import TrainingOptions
from veritas_ml.peers import Peers
from veritas_ml.recovery import Reading, Spread
from veritas_ml.report import Answers, evaluate
from veritas_ml.stacking import choose_recipe, take
from veritas_ml.study import FOLDS, Study
from veritas_ml.timeline import Rows

PARTS = range(FOLDS + 1)
Part = dict[str, Array] | Members


@dataclass(frozen=True)
class Trained:
    model: SegmentModel
    report: dict[str, Any]
    answers: Answers


def fit_part(study: Study, part: int, options: TrainingOptions) -> Part:
    held = study.examples.fold == part
    members = fit_members(study.examples.take(~held), study.sectors, options)
    if part == FOLDS:
        return members
    matrix = study.examples.matrix[held]
    return {name: model.margin(matrix) for name, model in members.models.items()}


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


def _out_of_fold(study: Study, parts: Sequence[Any]) -> dict[str, Array]:
    outputs = {name: np.zeros(len(study.examples)) for name in parts[0]}
    for fold in range(FOLDS):
        for name, values in parts[fold].items():
            outputs[name][study.examples.fold == fold] = values
    return outputs


def assemble(study: Study, parts: Sequence[Any], population: Rows) -> Trained:
    """`population` is the segment's current declarations, audited or not, or a sample of them."""
    examples, space, members = study.examples, study.space, parts[FOLDS]
    outputs = _out_of_fold(study, parts)
    recipe, reading, evidence = _decide(study, outputs, examples)
    matrix = space.matrix(population)
    model = SegmentModel(
        space=space,
        members={name: fitted for name, fitted in members.models.items() if name in recipe.members},
        recipe=recipe,
        reading=reading,
        novelty=Novelty.fit(examples.matrix, space.in_group("account", "ratio", "indicator")),
        peers=Peers.fit(matrix, population.sector, space.sectors),
        reference=Reference.fit(matrix[latest_years(population.year)]),
    )
    answers = _held_out_answers(study, outputs, reading.threshold)
    evidence["network"] |= members.network_settings
    report = evaluate(examples, answers, reading) | evidence
    report |= {
        "leaks": find_leaks(examples, space),
        "features": list(space.names),
        "dropped_features": [space.names[at] for at in np.flatnonzero(~members.kept_features)],
        "chance_weights": recipe.pooled.weights,
        "amount_weights": recipe.amount.weights,
        "sector_weights": {
            sector: {
                name.rpartition(SECTOR_MARK)[2]: weight for name, weight in blend.weights.items()
            }
            for sector, blend in recipe.sectors.items()
        },
    }
    return Trained(model, report, answers)
