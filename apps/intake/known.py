"""Matches incoming tax numbers to the register, and works out what changes on each taxpayer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import F

from apps.core import fetching
from apps.core.columns import filled, numbers, texts, whole
from apps.intake.faults import Faults
from apps.register.models import Batch, Taxpayer
from apps.register.reader import MOST_LISTED_FIRMS
from apps.register.search import MOST_LOST_ZEROS
from veritas_ml.arrays import Array

DETAILS = ("name", "segment", "activity_code", "sector", "office", "status")
BLANK = dict.fromkeys(DETAILS, "") | {"status": Taxpayer.Status.ACTIVE.value}
STORED_COLUMNS = {
    "id": pa.int64(),
    "tin": pa.string(),
    "batch_state": pa.string(),
    **{"office_name" if name == "office" else name: pa.string() for name in DETAILS},
}


LOST_ZEROS = "matches a known taxpayer only with leading zeros put back"


def stored_taxpayers() -> Any:
    return Taxpayer.objects.annotate(office_name=F("office__name"), batch_state=F("batch__state"))


@dataclass
class Known:
    """The distinct tax numbers of some rows, with what the register holds for each."""

    tins: pa.Array
    of_row: Array  # each row's position among them
    id: Array  # -1 if it is not stored
    visible: Array  # a taxpayer of an unfinished or withdrawn import is stored, yet unknown
    details: dict[str, Array]
    updated: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def look_up(cls, column: Any) -> "Known":
        encoded = whole(column).dictionary_encode()
        tins = encoded.dictionary
        listed = {"tin__in": tins.to_pylist()} if len(tins) <= MOST_LISTED_FIRMS else {}
        stored = fetching.read(stored_taxpayers().filter(**listed), **STORED_COLUMNS)
        own = stored.take(pc.index_in(tins, whole(stored["tin"])))
        state = texts(own["batch_state"])
        visible = filled(own["id"]) & ((state == "") | (state == Batch.State.PUBLISHED))
        details = {
            name: np.where(
                visible, texts(own["office_name" if name == "office" else name]), BLANK[name]
            )
            for name in DETAILS
        }
        ids = np.nan_to_num(numbers(own["id"]), nan=-1).astype(np.int64)
        return cls(tins, numbers(encoded.indices), ids, visible, details, dict(details))

    def latest(self, column: Any, rank: Array, counted: Array) -> Array:
        """For each taxpayer, the value in its counted row of highest rank that has one."""
        values = np.full(len(self.id), "", dtype=object)
        rows = np.flatnonzero(counted & filled(column))
        if len(rows):
            rows = rows[np.argsort(rank[rows], kind="stable")]
            chosen = np.full(len(self.id), -1)
            chosen[self.of_row[rows]] = rows
            values[chosen >= 0] = texts(column.take(chosen[chosen >= 0]))
        return values

    @property
    def changed(self) -> Array:
        differs = [self.updated[name] != self.details[name] for name in DETAILS if name != "office"]
        fold = np.frompyfunc(str.casefold, 1, 1)
        return np.logical_or.reduce(
            [*differs, fold(self.updated["office"]) != fold(self.details["office"])]
        )

    def check_zeros(self, origin: Array, faults: Faults) -> None:
        """A new tax number that is a known one without its leading zeros needs a decision."""
        if self.visible.all():
            return
        new = np.flatnonzero(~self.visible)
        tins = self.tins.take(new).to_pylist()
        listed = Taxpayer.objects.published().filter(tin__gte="0", tin__lt="1")
        padded = listed.values_list("tin", flat=True)
        by_rest = {tin.lstrip("0"): tin for tin in sorted(padded, key=len)}
        twins: dict[int, list[int]] = {}
        for position, tin in zip(new.tolist(), tins, strict=True):
            if 0 < len(twin := by_rest.get(tin.lstrip("0"), "")) - len(tin) <= MOST_LOST_ZEROS:
                twins.setdefault(len(twin), []).append(position)
        for digits, positions in twins.items():
            faults.add(
                origin[np.isin(self.of_row, positions)],
                "tin",
                f"{LOST_ZEROS}; set tin_digits = {digits} in the mapping to restore them, or 0 if "
                "it is another taxpayer",
            )
