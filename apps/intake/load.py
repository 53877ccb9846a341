"""What an import would change, before anything is written."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from apps.intake.known import Known
from apps.register.outcomes import AuditHistory
from apps.register.versions import Verdict
from veritas_ml.arrays import Array


@dataclass
class Load:
    """Taxpayers are named by their positions in `known`, since a new one has no id yet."""

    known: Known
    verdict: Array  # of each row
    journal: pa.Table  # the good rows, in the order in which they were taken
    journal_owner: Array
    touched: Array  # whether each taxpayer gets a new version or new details
    # Of declarations: the new versions, and whose each one is.
    records: pa.Table = field(default_factory=lambda: pa.table({}))
    owner: Array = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    # Of outcomes: taxpayers' audits by their ids, as stored and as the rows leave them.
    audits_before: dict[int, list[AuditHistory]] = field(default_factory=dict)
    audits_after: dict[int, list[AuditHistory]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def counts(self, taxpayers: Array | None = None) -> Counter[str]:
        """Of new, amended and unchanged rows: all of them, or those of the masked taxpayers."""
        verdicts = self.verdict if taxpayers is None else self.verdict[taxpayers[self.known.of_row]]
        counted = (Verdict.NEW, Verdict.AMENDED, Verdict.UNCHANGED)
        return Counter({each.name.lower(): int(np.sum(verdicts == each)) for each in counted})
