"""A weighted sum of member models, and the calibration that follows it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, sigmoid
from veritas_ml.learners.base import Explained
from veritas_ml.learners.dual_head import NETWORK
from veritas_ml.storage import storable

Outputs = Mapping[str, Array]


def log_odds_parts(margin: Array) -> Array:
    """The two halves of the log odds, which beta calibration weighs apart."""
    return np.column_stack([-np.logaddexp(0, -margin), np.logaddexp(0, margin)])


@storable
@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    intercept: float
    calibration: Array  # slopes, then an intercept

    @classmethod
    def constant(cls, chance: float) -> "Blend":
        """One chance for everyone. A member of no weight gives the answer its number of rows."""
        return cls({NETWORK: 0.0}, 0.0, np.array([0, 0, np.log(chance / (1 - chance))]))

    def margin(self, outputs: Outputs) -> Array:
        terms = [weight * outputs[name] for name, weight in self.weights.items()]
        return np.asarray(sum(terms) + self.intercept)

    def chance(self, outputs: Outputs) -> Array:
        parts = log_odds_parts(self.margin(outputs))
        return sigmoid(parts @ self.calibration[:-1] + self.calibration[-1])

    def amount(self, outputs: Outputs) -> Array:
        slope, intercept = self.calibration
        return np.asarray(np.exp(np.minimum(slope * self.margin(outputs) + intercept, 40)))

    def contributions(self, members: Mapping[str, Explained], matrix: Array) -> Array:
        values = np.zeros((len(matrix), matrix.shape[1] + 1))
        for name, weight in self.weights.items():
            if weight:
                values += weight * members[name].contributions(matrix)
        values[:, -1] += self.intercept
        return values


@storable
@dataclass(frozen=True)
class Recipe:
    """How a segment's members combine into its four answers."""

    pooled: Blend
    sectors: dict[str, Blend]
    amount: Blend
    dual_chance: Blend
    dual_amount: Blend
    tries: float = 1.0  # turns the blends' answers into a single year's: see `single_years.py`

    def chance_blends(self, sector: Array) -> list[tuple[Blend, Array]]:
        """Each model of the chance, with the rows that it answers for."""
        own = [(blend, sector == name) for name, blend in self.sectors.items()]
        rest = np.ones(len(sector), dtype=bool)
        for _, rows in own:
            rest &= ~rows
        return [(blend, rows) for blend, rows in [(self.pooled, rest), *own] if rows.any()]

    @property
    def shared_members(self) -> set[str]:
        blends = (self.amount, self.dual_chance, self.dual_amount)
        return {name for blend in blends for name in blend.weights}

    @property
    def members(self) -> set[str]:
        blends = (self.pooled, *self.sectors.values())
        return self.shared_members | {name for blend in blends for name in blend.weights}
