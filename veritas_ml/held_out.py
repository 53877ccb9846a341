"""What a training's models said of audits that they had not seen."""

from dataclasses import dataclass, replace

from veritas_ml.arrays import Array, Columns
from veritas_ml.recovery import Reading
from veritas_ml.storage import storable


@storable
@dataclass(frozen=True)
class HeldOut(Columns):
    """A row for each audited declaration, in constant money.

    An outcome may be a part of one total for several years. `chance`, `amount` and `reaches` are
    of outcomes as they were recorded, so that they can be set against them. Flags rest on
    `year_chance` and `year_amount`, as they do in scoring.
    """

    recovery: Array
    chance: Array
    amount: Array
    reaches: Array  # the chance that a finding reaches the threshold
    year_chance: Array
    year_amount: Array
    dual_chance: Array
    dual_amount: Array
    flagged: Array

    @property
    def found(self) -> Array:
        return self.recovery > 0

    def read_as(self, reading: Reading) -> "HeldOut":
        """The same answers under another threshold or cut-off."""
        return replace(
            self,
            reaches=reading.spread.reaches(self.amount, reading.threshold),
            flagged=reading.flagged(self.year_chance, self.year_amount),
        )
