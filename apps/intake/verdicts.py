"""Which incoming declarations are new, which amend a stored version, and which repeat one."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from apps.core.columns import numbers
from apps.register import reader
from apps.register.versions import Verdict, Version, judge
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array, matches, run_ends, run_starts

YEARS_AT_ONCE = 30_000
_EMPTY = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Verdicts:
    verdict: Array
    # For an unchanged row: the stored version's id, or -1 less an earlier row's position.
    repeats: Array

    @property
    def repeat_stored(self) -> Array:
        return np.flatnonzero((self.verdict == Verdict.UNCHANGED) & (self.repeats > 0))


def figures_of(table: pa.Table) -> list[tuple[bytes, str]]:
    """A value for each row that is equal exactly when all its figures are."""
    stacked = pa.chunked_array(
        [chunk for name in ACCOUNTS for chunk in table[name].chunks], pa.int64()
    )
    amounts = np.ascontiguousarray(numbers(stacked.fill_null(_EMPTY)).reshape(len(ACCOUNTS), -1).T)
    packed = amounts.view(f"V{8 * len(ACCOUNTS)}").ravel().tolist()
    return list(zip(packed, table["indicators"].to_pylist(), strict=True))


def _in_arrival_order(
    stored: pa.Table, keys: Array, wanted: Array
) -> dict[int, list[tuple[int, Version]]]:
    rows = matches(keys, np.unique(wanted))[1]
    groups: dict[int, list[tuple[int, Version]]] = defaultdict(list)
    if len(rows):
        rows = rows[np.argsort(numbers(stored["id"])[rows])]
        part = stored.take(rows)
        versions = reader.versions_of(part, figures_of(part))
        for key, own_id, version in zip(
            keys[rows].tolist(), part["id"].to_pylist(), versions, strict=True
        ):
            groups[key].append((own_id, version))
    return groups


def judge_rows(
    rows: pa.Table, keys: Array, order: Array, stored: pa.Table, stored_keys: Array
) -> Verdicts:
    """The verdict on each row in `order`. Most rows meet no other version, and need no thought."""
    verdict, repeats = np.full(len(rows), Verdict.NOT_COUNTED), np.zeros(len(rows), dtype=np.int64)
    verdict[order] = Verdict.NEW
    alone = run_starts(keys[order]) & run_ends(keys[order])
    contested = order[~alone | np.isin(keys[order], stored_keys)]
    firsts = np.flatnonzero(run_starts(keys[contested]))
    for block in (
        np.split(contested, firsts[YEARS_AT_ONCE::YEARS_AT_ONCE]) if len(contested) else ()
    ):
        groups, part = _in_arrival_order(stored, stored_keys, keys[block]), rows.take(block)
        incoming = reader.versions_of(part, figures_of(part))
        for row, key, version in zip(block.tolist(), keys[block].tolist(), incoming, strict=True):
            group = groups[key]
            verdict[row], twin = own = judge([each for _, each in group], version)
            if own[0] == Verdict.UNCHANGED:
                repeats[row] = group[twin][0]
            elif own[0] != Verdict.CONFLICT:
                group.append((-1 - row, version))
    return Verdicts(verdict, repeats)
