"""From the chance that an audit's total shows a finding, to the chance for one year.

An audit that records one total for three years marks all three as findings, though only one may
have been wrong. Models learn that higher chance. If the years were independent, a year's chance
of 30% would be 1 - 0.7³ = 66% for the three. If a firm did the same every year, it would stay 30%.
So three years are worth between one and three independent tries, and the audits show how many.
"""

import numpy as np

from veritas_ml.arrays import Array

# A total of k years is worth k ** independence tries. Where the audits cannot tell, because all
# their totals are equally long, independence stays halfway between its two extremes.
ASSUMED_INDEPENDENCE, ASSUMED_WITHIN = 0.5, 0.25
_INDEPENDENCES = np.linspace(0, 1, 51)


def tries_in_a_total(chance: Array, found: Array, years_in_total: Array) -> float:
    """How many independent years the training's average total is worth. It is 1 with no totals.

    `chance` is out of fold. The more often long totals show a finding, beside short ones of the
    same chance, the more independent the years are.
    """
    log_years = np.log(years_in_total)
    if not (average := float(log_years.mean())):
        return 1.0
    hazard = -np.log1p(-chance)

    def loss(independence: float) -> float:
        of_total = hazard * np.exp(independence * (log_years - average))
        losses = np.where(found, -np.log(-np.expm1(-of_total)), of_total)
        # The rows of one total are one observation between them.
        observed = np.sum(losses / years_in_total)
        return float(observed + ((independence - ASSUMED_INDEPENDENCE) / ASSUMED_WITHIN) ** 2 / 2)

    return float(np.exp(min(_INDEPENDENCES, key=loss) * average))


def chance_of_a_year(chance: Array, tries: float) -> Array:
    """The chance which, tried that many times, gives `chance`."""
    return chance if tries == 1 else np.asarray(-np.expm1(np.log1p(-chance) / tries))


def chance_of_a_total(chance: Array, tries: float) -> Array:
    """The reverse of `chance_of_a_year`."""
    return np.asarray(-np.expm1(np.log1p(-chance) * tries))


def for_a_year(chance: Array, amount: Array, tries: float) -> tuple[Array, Array]:
    """A year's chance and amount. The amount rises as the chance falls, so their product stays."""
    yearly = chance_of_a_year(chance, tries)
    return yearly, amount * (chance / yearly)
