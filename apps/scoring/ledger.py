"""The live sheet as columns in memory, so that a million scores filter and sort in milliseconds.

Indexes for every order would make scoring several times slower. Instead the scoring job stores a
snapshot of the columns, and a reader adds the few scores that have been written since.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Count, F, Max, QuerySet

from apps.core import fetching, files
from apps.core.columns import numbers, whole
from apps.register.models import Taxpayer
from apps.register.reader import keys_of
from apps.scoring.models import Score, Sheet
from veritas_ml.arrays import Array
from veritas_ml.random_draw import tickets_of

MOST_RECENT = 10_000  # scores since the snapshot, before it is taken again
FIGURES = ("chance", "amount", "dual_chance", "revenue_at_risk", "size", "anomaly")
_SCORES = {
    "taxpayer_id": pa.int64(),
    "fiscal_year": pa.int16(),
    **dict.fromkeys(("segment", "sector"), pa.string()),
    **dict.fromkeys(FIGURES, pa.float64()),
    **dict.fromkeys(("flagged", "unfamiliar", "audited"), pa.bool_()),
}
_FIRMS = {
    **dict.fromkeys(("id", "office_id"), pa.int64()),
    **dict.fromkeys(("tin", "name", "segment", "status"), pa.string()),
}


@dataclass(frozen=True, eq=False)
class Ledger:
    scores: pa.Table  # by taxpayer and year
    firms: pa.Table  # by tax number

    @cached_property
    def keys(self) -> Array:
        return keys_of(self.scores)

    @cached_property
    def tins(self) -> Array:
        return numbers(self.firms["tin"])

    @cached_property
    def owner(self) -> Array:
        """Each score's position among the firms."""
        ids = numbers(self.firms["id"])
        position = np.zeros(ids.max(initial=0) + 1, dtype=np.int32)
        position[ids] = np.arange(len(ids))
        return position[numbers(self.scores["taxpayer_id"])]

    @cached_property
    def name_rank(self) -> Array:
        return numbers(pc.rank(pc.utf8_lower(self.firms["name"]), tiebreaker="first"))

    def of_firms(self, ids: Any) -> Array:
        """Which firms are among these."""
        return numbers(pc.is_in(self.firms["id"], pa.array(ids, pa.int64())))


def _in_order(scores: pa.Table, firms: pa.Table) -> Ledger:
    return Ledger(scores.take(np.argsort(keys_of(scores), kind="stable")), firms.sort_by("tin"))


def _merged(table: pa.Table, keys: Array, later: pa.Table, later_keys: Array) -> pa.Table:
    """Two tables that are sorted by key, as one. Of two rows with one key, the later stands."""
    at, added = np.searchsorted(keys, later_keys), len(table) + np.arange(len(later))
    replaces = np.searchsorted(keys, later_keys, side="right") > at
    order = np.arange(len(table))
    order[at[replaces]] = added[replaces]
    return pa.concat_tables([table, later]).take(np.insert(order, at[~replaces], added[~replaces]))


def packed(table: pa.Table) -> bytes:
    stream, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(stream, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(stream.getvalue())


def get_table(key: str) -> pa.Table:
    return pa.ipc.open_stream(files.get(key)).read_all()


def columns_of(scores: pa.Table) -> pa.Table:
    """What a ledger keeps of some scores."""
    columns = {name: whole(scores[name].cast(kind)) for name, kind in _SCORES.items()}
    return pa.table(
        columns | {name: columns[name].dictionary_encode() for name in ("segment", "sector")}
    )


def _read_firms(firms: QuerySet[Taxpayer]) -> pa.Table:
    table = fetching.read(firms, **_FIRMS)
    return table.append_column("ticket", pa.array(tickets_of(table["tin"].to_pylist())))


def take_snapshot(sheet: Sheet, parts: Sequence[pa.Table] = ()) -> dict[str, Any]:
    """Store a sheet's columns, and return the fields of the sheet that lead to them.

    A new sheet's `parts` save reading it back.
    """
    last = Score.objects.aggregate(last=Max("pk", default=0))["last"]
    parts = parts or [columns_of(fetching.read(Score.objects.filter(sheet=sheet), **_SCORES))]
    ledger = _in_order(pa.concat_tables(parts), _read_firms(Taxpayer.objects.all()))
    key = f"sheet/{sheet.pk}/{secrets.token_hex(4)}"
    files.put(f"{key}/scores", packed(ledger.scores))
    files.put(f"{key}/firms", packed(ledger.firms))
    return {"snapshot": key, "snapshot_through": last}


def recent_scores(sheet: Sheet) -> QuerySet[Score]:
    # The sum keeps the database to the primary key; by the sheet's index it would walk every row.
    since = Score.objects.filter(pk__gt=sheet.snapshot_through)
    return since.alias(own=F("sheet") + 0).filter(own=sheet.pk)


@lru_cache(maxsize=1)
def _snapshot(key: str) -> Ledger:
    return Ledger(*(get_table(f"{key}/{name}") for name in ("scores", "firms")))


@lru_cache(maxsize=1)
def _up_to_date(sheet: Sheet, key: str, **stamp: Any) -> Ledger:
    before, recent = _snapshot(key), recent_scores(sheet)
    if not stamp["count"]:
        return before
    scores = columns_of(fetching.read(recent, **_SCORES))
    firms = _read_firms(Taxpayer.objects.filter(pk__in=recent.values("taxpayer")))
    since = _in_order(scores, firms)
    return Ledger(
        _merged(before.scores, before.keys, since.scores, since.keys),
        _merged(before.firms, before.tins, since.firms, since.tins),
    )


def ledger_of(sheet: Sheet) -> Ledger:
    stamp = recent_scores(sheet).aggregate(count=Count("pk"), last=Max("pk"))
    return _up_to_date(sheet, sheet.snapshot, **stamp)
