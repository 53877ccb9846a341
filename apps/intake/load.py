"""What an import would change, before anything is written."""

from dataclasses import dataclass, field

import pyarrow as pa

from apps.intake.known import Known
from veritas_ml.arrays import Array


@dataclass
class Load:
    kind: str
    known: Known
    touched: Array  # the taxpayers, among `known`, that get a record or a change
    records: pa.Table  # the rows to store
    owner: Array  # each record's position in `known`
    counts: dict[str, int]  # of new, amended and unchanged rows
    notices: list[str] = field(default_factory=list)
