"""All that a training decides from out-of-fold outputs, and the report that judges it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.blend import Blend, Outputs, Recipe
from veritas_ml.guessing import Guessing, auc_interval, could_be_guessing
from veritas_ml.held_out import HeldOut
from veritas_ml.leaks import find_leaks
from veritas_ml.members import SECTOR_MARK, Examples
from veritas_ml.recovery import Reading, Spread
from veritas_ml.report import evaluate
from veritas_ml.single_years import chance_of_a_year, for_a_year, tries_in_a_total
from veritas_ml.stacking import choose_recipe, take
from veritas_ml.storage import storable
from veritas_ml.study import FOLDS, Study


@storable
@dataclass(frozen=True)
class Verdict:
    recipe: Recipe
    reading: Reading
    report: dict[str, Any]
    held_out: HeldOut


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
    study: Study, outputs: Outputs, examples: Examples, guessing: Guessing
) -> tuple[Recipe, Reading, dict[str, Any]]:
    """Every choice that is made from out-of-fold outputs."""
    found, base_rate = examples.found, float(examples.found.mean())
    recipe, evidence = choose_recipe(outputs, examples, study.sectors)
    recipe = guessing.applied_to(recipe, base_rate)
    chance = _chance(recipe, outputs, examples.sector)
    amount, levels = _levelled(recipe.amount, chance, outputs, examples)
    dual_chance = recipe.dual_chance.chance(outputs)
    dual_amount, _ = _levelled(recipe.dual_amount, dual_chance, outputs, examples)
    tries = tries_in_a_total(chance, found, examples.years_in_total)
    # For calibrated chances, half of the best F1 is the cut-off that attains it.
    cut_off = chance_of_a_year(np.array(max(metrics.best_f1(found, chance) / 2, base_rate)), tries)
    reading = Reading(
        segment=study.segment,
        threshold=round(float(np.median(examples.recovery[found])), 2),
        cut_off=0.5 if study.segment == "LT" else round(float(cut_off), 4),
        spread=Spread.fit(np.log(examples.recovery[found] / amount.amount(outputs)[found]), levels),
        guessing=guessing.chance,
    )
    return replace(recipe, amount=amount, dual_amount=dual_amount, tries=tries), reading, evidence


def _held_out_answers(
    study: Study, outputs: Outputs, threshold: float, guessing: Guessing
) -> HeldOut:
    """Each fold's answers under choices made from the other folds alone."""
    examples = study.examples
    answers = HeldOut(
        examples.recovery, *[*np.zeros((7, len(examples))), np.zeros(len(examples), dtype=bool)]
    )
    for held in (examples.fold == fold for fold in range(FOLDS)):
        recipe, reading, _ = _decide(study, take(outputs, ~held), examples.take(~held), guessing)
        reading, unseen = replace(reading, threshold=threshold), take(outputs, held)
        chance = _chance(recipe, unseen, examples.sector[held])
        amount = recipe.amount.amount(unseen)
        year_chance, year_amount = for_a_year(chance, amount, recipe.tries)
        answers.chance[held], answers.amount[held] = chance, amount
        answers.year_chance[held], answers.year_amount[held] = year_chance, year_amount
        answers.reaches[held] = reading.spread.reaches(amount, threshold)
        answers.flagged[held] = reading.flagged(year_chance, year_amount)
        answers.dual_chance[held] = recipe.dual_chance.chance(unseen)
        answers.dual_amount[held] = recipe.dual_amount.amount(unseen)
    return answers


def _as_unused(evidence: dict[str, Any]) -> dict[str, Any]:
    """With the base rate as the chance, neither a sector's model nor the network is part of it."""
    return {
        "sectors": [trial | {"used": False} for trial in evidence["sectors"]],
        "network": evidence["network"] | {"joins_chance": False},
    }


def judge_folds(study: Study, folds: Sequence[Outputs]) -> Verdict:
    """`folds` holds each member's outputs on each fold that it was fitted without.

    If the chance cannot be told from guessing, all is decided again with the base rate in its
    place. The report then describes that model, but keeps the AUC of the one that was tried.
    """
    examples = study.examples
    outputs = {name: np.zeros(len(examples)) for name in folds[0]}
    for fold, unseen in enumerate(folds):
        for name, values in unseen.items():
            outputs[name][examples.fold == fold] = values
    guessing = Guessing()
    recipe, reading, evidence = _decide(study, outputs, examples, guessing)
    answers = _held_out_answers(study, outputs, reading.threshold, guessing)
    auc = metrics.auc(examples.found, answers.chance)
    interval = auc_interval(examples.found, answers.chance, examples.firm)
    if could_be_guessing(interval):
        of_network = auc_interval(examples.found, answers.dual_chance, examples.firm)
        guessing = Guessing(chance=True, dual_chance=could_be_guessing(of_network))
        recipe, reading, _ = _decide(study, outputs, examples, guessing)
        answers = _held_out_answers(study, outputs, reading.threshold, guessing)
        evidence = _as_unused(evidence)
    report = evaluate(examples, answers, reading) | evidence
    report |= {
        "auc": auc,
        "auc_interval": interval,
        "guessing": guessing.chance,
        "dual_head_guessing": guessing.dual_chance,
        "base_rate": float(chance_of_a_year(examples.found.mean(), recipe.tries)),
        "tries_in_a_total": recipe.tries,
        "leaks": find_leaks(examples, study.space),
        "features": list(study.space.names),
        "chance_weights": {} if guessing.chance else recipe.pooled.weights,
        "amount_weights": recipe.amount.weights,
        "sector_weights": {
            sector: {
                name.rpartition(SECTOR_MARK)[2]: weight for name, weight in blend.weights.items()
            }
            for sector, blend in recipe.sectors.items()
        },
    }
    return Verdict(recipe, reading, report, answers)
