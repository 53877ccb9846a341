"""Sets incoming taxpayer details against the stored ones. An empty cell changes nothing."""

import numpy as np
import pyarrow as pa

from apps.core.columns import filled, texts
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.register.details import either, sector_for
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
        known.updated[name] = either(known.latest(rows[name], rank, good), known.details[name])
    known.updated["sector"] = sector_for(known.updated["activity_code"], known.details)
    listed = np.bincount(known.of_row[good], minlength=len(known.id)) > 0
    new, amended = listed & ~known.visible, listed & known.visible & known.changed
    counts = {"new": int(new.sum()), "amended": int(amended.sum())}
    counts["unchanged"] = int(good.sum()) - sum(counts.values())
    return Load(
        "taxpayers", known, new | amended, pa.table({}), np.zeros(0, dtype=np.int64), counts
    )
