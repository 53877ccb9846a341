"""What a training keeps of one segment besides its models, so that it can be judged again."""

from dataclasses import dataclass
from typing import Any

from veritas_ml.arrays import Array
from veritas_ml.held_out import HeldOut
from veritas_ml.rates import NewestScores, selection_rates
from veritas_ml.recovery import Reading
from veritas_ml.report import questions
from veritas_ml.storage import storable


@storable
@dataclass(frozen=True)
class TrainingRecord:
    reading: Reading
    keys: Array  # for each audited declaration, a hash of its tax number and year
    price_level: Array  # for each of them, what turns constant money into that of its year
    held_out: HeldOut
    newest: NewestScores

    def report_under(self, reading: Reading) -> dict[str, Any]:
        """The parts of the segment's report that another threshold or cut-off changes."""
        rates = selection_rates(self.newest, reading)
        return questions(self.held_out.read_as(reading), reading) | {"selection_rates": rates}
