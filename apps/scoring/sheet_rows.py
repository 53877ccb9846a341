"""Turns rows of the register into stored scores. Jobs and the endpoint both score through here."""

from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.models import Policy
from apps.scoring.loading import reading_of
from veritas_ml.arrays import Array, matches
from veritas_ml.model_set import ModelSet
from veritas_ml.records import Audits, size_of
from veritas_ml.timeline import Rows


def is_audited(audits: Audits, firm: Array, year: Array) -> Array:
    row, audit = matches(audits.firm, firm)
    covered = (audits.first_year[audit] <= year[row]) & (year[row] <= audits.last_year[audit])
    return np.bincount(row[covered], minlength=len(firm)) > 0


def score_columns(models: ModelSet, rows: Rows, audits: Audits, policy: Policy) -> dict[str, Array]:
    """The fields of Score for every row. `chance` is NaN where no model covers the row."""
    scores = models.score(rows)
    above, flagged = np.full(len(rows), np.nan), np.zeros(len(rows), dtype=bool)
    for model, own in models.covering(rows):
        reading = reading_of(model, policy)
        above[own] = reading.above_threshold(scores.chance[own], scores.amount[own])
        flagged[own] = reading.flagged(scores.chance[own], scores.amount[own])
    return vars(scores) | {
        "taxpayer_id": rows.firm,
        "declaration_id": rows.id,
        "fiscal_year": rows.year,
        "segment": rows.segment,
        "sector": rows.sector,
        "size": size_of(rows.accounts),
        "expected": scores.chance * scores.amount,
        "above_threshold": above,
        "flagged": flagged,
        "audited": is_audited(audits, rows.firm, rows.year),
    }


def score_table(columns: dict[str, Any], sheet_id: int) -> pa.Table:
    scored = ~np.isnan(columns["chance"])
    arrays = {
        name: pa.array(
            values[scored], pa.string() if values.dtype == object else None, from_pandas=True
        )
        for name, values in columns.items()
    }
    return pa.table(arrays | {"sheet_id": np.full(scored.sum(), sheet_id)})
