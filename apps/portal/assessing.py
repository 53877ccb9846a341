"""Scores filings before they are stored, so that the transaction that stores them stays short."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.columns import numbers
from apps.core.models import Policy
from apps.portal.comparing import Comparison
from apps.portal.terms import Terms
from apps.register import reader
from apps.register.versions import Verdict
from apps.scoring import reasons
from apps.scoring.models import Screening
from apps.scoring.sheet_rows import score_columns
from veritas_ml.timeline import current_rows

# Stands in for the ids of rows not stored yet. They sort last, as their real ids will.
UNSTORED = 2**40


@dataclass
class Assessed:
    """A version that some filing of the request has, whether it is new or was stored before."""

    fields: dict[str, Any]  # those of a Score
    is_current: bool
    reasons: list[str] | None
    follows: int  # the newest stored version of its year, or 0

    @property
    def is_scored(self) -> bool:
        return bool(self.fields["chance"] == self.fields["chance"])

    def action(self, policy: Policy) -> str:
        if not self.is_scored:
            return ""
        if self.fields["above_threshold"] >= policy.review_cut_off:
            return Screening.Action.REVIEW.value
        cut_off = policy.nudge_cut_off
        nudged = self.fields["flagged"] if cut_off is None else self.fields["chance"] >= cut_off
        return (Screening.Action.NUDGE if nudged else Screening.Action.ACCEPT).value


def versions_filed(compared: Comparison) -> dict[int, int]:
    """For the position of each sound filing, the id of the version that it is or repeats."""
    verdicts, new = compared.verdicts, {}
    for record, row in enumerate(verdicts.kept.tolist()):
        new[row] = UNSTORED + record
    repeated = {
        row: twin if (twin := int(verdicts.repeats[row])) > 0 else new[-1 - twin]
        for row in np.flatnonzero(verdicts.verdict == Verdict.UNCHANGED).tolist()
    }
    return {int(compared.origin[row]): version for row, version in (new | repeated).items()}


def _with_new_versions(compared: Comparison) -> pa.Table:
    load, known = compared.load, compared.load.known
    if not len(load.records):
        return compared.stored
    keys = {
        "id": pa.array(UNSTORED + np.arange(len(load.owner))),
        "taxpayer_id": pa.array(
            np.where(known.id < 0, UNSTORED + np.arange(len(known.id)), known.id)[load.owner]
        ),
    }
    names = list(reader.DECLARATION_COLUMNS)
    new = pa.table([keys[name] if name in keys else load.records[name] for name in names], names)
    return reader.in_version_order(pa.concat_tables([compared.stored.select(names), new]))


def assess(
    compared: Comparison, versions: set[int], terms: Terms, *, explained: bool
) -> dict[int, Assessed]:
    table, models = _with_new_versions(compared), terms.models
    register = reader.as_register(table, compared.audits, terms.policy)
    ids, keys = register.declarations.id.tolist(), register.declarations.key.tolist()
    positions = [at for at, own in enumerate(ids) if own in versions]
    rows = current_rows(register, np.array(positions))
    columns = score_columns(models, rows, register.audits, terms.policy)
    explanations = reasons.explain(models, rows, brief=True) if explained else None
    newest = dict(
        sorted(
            zip(
                reader.keys_of(compared.stored).tolist(),
                numbers(compared.stored["id"]).tolist(),
                strict=True,
            )
        )
    )
    listed = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        ids[at]: Assessed(
            fields=dict(zip(columns, values, strict=True)),
            is_current=keys[at + 1 : at + 2] != [keys[at]],
            reasons=reasons.sentences(explanations[row]) if explanations else None,
            follows=newest.get(keys[at], 0),
        )
        for row, (at, values) in enumerate(zip(positions, listed, strict=True))
    }
