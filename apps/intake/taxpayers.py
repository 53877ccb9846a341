"""Sets incoming taxpayer details against the stored ones. An empty cell changes nothing."""

import numpy as np
import pyarrow as pa

from apps.core.columns import filled, texts
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from veritas_ml.arrays import Array

_DETAILS = fields.COLUMNS["taxpayers"][1:]


def reconcile(rows: pa.Table, origin: Array, faults: Faults, known: Known) -> Load:
    rank = np.arange(len(rows))
    for name in _DETAILS:
        last = known.latest(rows[name], rank, rank >= 0)[known.of_row]
        torn = known.of_row[filled(rows[name]) & (texts(rows[name]) != last)]
        faults.add(
            origin[np.isin(known.of_row, torn)], name, "differs between this taxpayer's rows"
        )
    good = ~np.isin(origin, faults.rows)
    for name in _DETAILS:
        given = known.latest(rows[name], rank, good)
        known.updated[name] = np.where(given == "", known.details[name], given)
    moved = known.updated["activity_code"] != known.details["activity_code"]
    known.updated["sector"] = np.where(moved, "", known.details["sector"])
    listed = np.bincount(known.of_row[good], minlength=len(known.id)) > 0
    new, amended = listed & ~known.visible, listed & known.visible & known.changed
    counts = {"new": int(new.sum()), "amended": int(amended.sum())}
    counts["unchanged"] = int(good.sum()) - sum(counts.values())
    return Load(
        "taxpayers", known, new | amended, pa.table({}), np.zeros(0, dtype=np.int64), counts
    )
