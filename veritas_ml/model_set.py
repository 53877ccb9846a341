"""A trained model set, and scoring with it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import veritas_ml.learners.stored  # noqa: F401
from veritas_ml.arrays import Array, Columns
from veritas_ml.blend import Recipe
from veritas_ml.drift import Reference
from veritas_ml.features import FeatureSpace
from veritas_ml.learners.base import Explained
from veritas_ml.learners.dual_head import NETWORK, NETWORK_REVENUE, Head
from veritas_ml.novelty import Novelty
from veritas_ml.peers import Peers
from veritas_ml.recovery import Reading
from veritas_ml.single_years import chance_of_a_year, for_a_year
from veritas_ml.storage import storable
from veritas_ml.timeline import Rows


@dataclass(frozen=True)
class Scores(Columns):
    """Money is that of the declaration's own year. Rows that no model covers hold NaN."""

    chance: Array
    amount: Array  # the mean recovery, given a finding
    dual_chance: Array
    revenue_at_risk: Array
    anomaly: Array
    unfamiliar: Array


@storable
@dataclass(frozen=True)
class SegmentModel:
    space: FeatureSpace
    members: dict[str, Explained]
    recipe: Recipe
    reading: Reading
    novelty: Novelty
    peers: Peers
    reference: Reference

    def score(self, rows: Rows) -> Scores:
        matrix, recipe = self.space.matrix(rows), self.recipe
        level = self.space.index.level(rows.year)
        network = self.members[NETWORK]
        assert isinstance(network, Head)
        shared = dict(zip((NETWORK, NETWORK_REVENUE), network.both(matrix).T, strict=True))
        shared |= {
            name: self.members[name].margin(matrix)
            for name in recipe.shared_members - shared.keys()
        }
        chance = np.empty(len(matrix))
        for blend, own in recipe.chance_blends(rows.sector):
            part = matrix if own.all() else matrix[own]
            outputs = {
                name: shared[name][own] if name in shared else self.members[name].margin(part)
                for name in blend.weights
            }
            chance[own] = blend.chance(outputs)
        dual_chance = recipe.dual_chance.chance(shared)
        anomaly, unfamiliar = self.novelty.judge(matrix)
        chance, amount = for_a_year(chance, recipe.amount.amount(shared) * level, recipe.tries)
        return Scores(
            chance,
            amount,
            chance_of_a_year(dual_chance, recipe.tries),
            dual_chance * recipe.dual_amount.amount(shared) * level,
            anomaly,
            unfamiliar,
        )

    def explain(self, matrix: Array, sector: Array) -> tuple[Array, Array]:
        """Shapley values of the log odds and of the log amount, both before calibration."""
        chance = np.empty((len(matrix), matrix.shape[1] + 1))
        for blend, own in self.recipe.chance_blends(sector):
            chance[own] = blend.contributions(self.members, matrix[own])
        return chance, self.recipe.amount.contributions(self.members, matrix)


@storable
@dataclass(frozen=True)
class ModelSet:
    segments: dict[str, SegmentModel]

    def covering(self, rows: Rows) -> Iterator[tuple[SegmentModel, Array]]:
        """Each segment's model, with the positions of the rows that it covers."""
        for segment, model in self.segments.items():
            if len(own := np.flatnonzero((rows.segment == segment) & rows.covered)):
                yield model, own

    def score(self, rows: Rows) -> Scores:
        scores = Scores(*[*np.full((5, len(rows)), np.nan), np.zeros(len(rows), dtype=bool)])
        for model, own in self.covering(rows):
            for name, values in vars(model.score(rows.take(own))).items():
                getattr(scores, name)[own] = values
        return scores
