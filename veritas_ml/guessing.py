"""Whether a model's chance can be told from guessing, and what takes its place if it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.blend import Blend, Recipe


def auc_interval(found: Array, chance: Array, firm: Array) -> list[float]:
    draws = metrics.bootstrap(lambda rows: metrics.auc(found[rows], chance[rows]), firm, 100)
    return metrics.interval(draws)


def could_be_guessing(interval: Sequence[float]) -> bool:
    """Guessing has an AUC of one half."""
    return interval[0] <= 0.5


@dataclass(frozen=True)
class Guessing:
    """Which of a segment's two chances could not be told from guessing."""

    chance: bool = False
    dual_chance: bool = False

    def applied_to(self, recipe: Recipe, base_rate: float) -> Recipe:
        if self.chance:
            recipe = replace(recipe, pooled=Blend.constant(base_rate), sectors={})
        if self.dual_chance:
            recipe = replace(recipe, dual_chance=Blend.constant(base_rate))
        return recipe
