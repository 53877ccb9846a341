"""Trains one segment, in steps that can run on separate workers.

First `fit_fold` runs for each fold. Then `fit_members` on all rows and `judge_folds` can
run side by side, and `assemble` joins what they give.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml.blend import Outputs
from veritas_ml.drift import Reference, latest_years
from veritas_ml.held_out import HeldOut
from veritas_ml.members import Members, fit_members
from veritas_ml.model_set import SegmentModel
from veritas_ml.novelty import Novelty
from veritas_ml.options import TrainingOptions
from veritas_ml.peers import Peers
from veritas_ml.study import FOLDS, Study
from veritas_ml.timeline import Rows
from veritas_ml.verdict import Verdict, judge_folds


@dataclass(frozen=True)
class Trained:
    model: SegmentModel
    report: dict[str, Any]
    held_out: HeldOut


def fit_fold(study: Study, fold: int, options: TrainingOptions) -> Outputs:
    """Each member's outputs on a fold, once it is fitted on the others."""
    held = study.examples.fold == fold
    members = fit_members(study.examples.take(~held), study.sectors, options)
    matrix = study.examples.matrix[held]
    return {name: model.margin(matrix) for name, model in members.models.items()}


def assemble(study: Study, members: Members, verdict: Verdict, population: Rows) -> Trained:
    """`population` is the segment's current declarations, audited or not, or a sample of them."""
    space, recipe, report = study.space, verdict.recipe, verdict.report
    matrix, size_column = space.matrix(population), space.position["size"]
    declared = space.in_group("account", "ratio", "indicator")
    model = SegmentModel(
        space=space,
        members={name: fitted for name, fitted in members.models.items() if name in recipe.members},
        recipe=recipe,
        reading=verdict.reading,
        novelty=Novelty.fit(study.examples.matrix, declared, size_column),
        peers=Peers.fit(matrix, population.sector, space.sectors, size_column),
        reference=Reference.fit(matrix[latest_years(population.year)]),
    )
    of_members = {
        "network": report["network"] | members.network_settings,
        "dropped_features": [space.names[at] for at in np.flatnonzero(~members.kept_features)],
    }
    return Trained(model, report | of_members, verdict.held_out)


def train(study: Study, population: Rows, options: TrainingOptions) -> Trained:
    """Every step, one after another."""
    verdict = judge_folds(study, [fit_fold(study, fold, options) for fold in range(FOLDS)])
    return assemble(study, fit_members(study.examples, study.sectors, options), verdict, population)
