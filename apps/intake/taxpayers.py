"""Sets incoming taxpayer details against the stored ones. An empty cell changes nothing."""

import numpy as np
import pyarrow as pa

from apps.core.columns import filled, texts
from apps.intake import fields
from apps.intake.faults import Faults
from apps.intake.known import Known, each_details
from apps.intake.load import Load
from apps.register.details import corrected
from apps.register.versions import Verdict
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
    firms = len(known.id)
    given = {name: known.latest(rows[name], rank, good) for name in _DETAILS}
    known.update(
        list(map(corrected, each_details(known.details, firms), each_details(given, firms)))
    )
    # A taxpayer is counted on its first row, and any other row of its own is unchanged.
    listed, first = np.unique(known.of_row[good], return_index=True)
    of_taxpayer = np.select(
        [~known.visible, known.changed], [Verdict.NEW, Verdict.AMENDED], Verdict.UNCHANGED
    )
    verdict = np.where(good, Verdict.UNCHANGED, Verdict.NOT_COUNTED)
    verdict[np.flatnonzero(good)[first]] = of_taxpayer[listed]
    return Load(
        known=known,
        verdict=verdict,
        journal=pa.table({name: pa.array(given[name][listed], pa.string()) for name in _DETAILS}),
        journal_owner=listed,
        touched=np.isin(np.arange(firms), listed) & (of_taxpayer != Verdict.UNCHANGED),
    )
