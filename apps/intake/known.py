"""Matches incoming tax numbers to the register, and works out what changes on each taxpayer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import filled, numbers, texts, whole
from apps.core.models import Office
from apps.intake.faults import Faults
from apps.register.details import NEW_TAXPAYER, Details
from apps.register.models import Batch, Taxpayer
from apps.register.reader import MOST_LISTED_FIRMS, taxpayer_table
from apps.register.search import lost_zeros
from veritas_ml.arrays import Array, map_distinct
from veritas_ml.records import firm_year

DETAILS = Details._fields
LOST_ZEROS = "matches a known taxpayer only with leading zeros put back"


def each_details(columns: Mapping[str, Array], rows: int) -> Iterator[Details]:
    """The details of each row. A column that is missing is not given."""
    lists = [columns[name].tolist() if name in columns else [""] * rows for name in DETAILS]
    return map(Details._make, zip(*lists, strict=True))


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
        stored = taxpayer_table(Taxpayer.objects.filter(**listed), "tin", "batch__state", *DETAILS)
        own = stored.take(pc.index_in(tins, whole(stored["tin"])))
        state = texts(own["batch__state"])
        visible = filled(own["id"]) & ((state == "") | (state == Batch.State.PUBLISHED))
        details = {
            name: np.where(visible, texts(own[name]), blank)
            for name, blank in NEW_TAXPAYER._asdict().items()
        }
        ids = np.nan_to_num(numbers(own["id"]), nan=-1).astype(np.int64)
        return cls(tins, numbers(encoded.indices), ids, visible, details, dict(details))

    def keys_of(self, rows: pa.Table) -> Array:
        """Each row's taxpayer and year, as the register keys them. A new taxpayer's is negative."""
        firm = np.where(self.visible, self.id, -1 - np.arange(len(self.id)))
        return firm_year(firm[self.of_row], numbers(rows["fiscal_year"]))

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

    def update(self, taxpayers: Sequence[Details]) -> None:
        """Set what each taxpayer's details will be. An office takes its stored spelling."""
        columns = np.array(taxpayers, dtype=object).reshape(len(taxpayers), len(DETAILS)).T
        self.updated = dict(zip(DETAILS, columns, strict=True))
        offices = {spelling: office.name for spelling, office in Office.by_name().items()}
        self.updated["office"] = map_distinct(
            lambda name: offices.get(name.casefold(), name), self.updated["office"]
        )

    @property
    def changed(self) -> Array:
        return np.logical_or.reduce([self.updated[name] != self.details[name] for name in DETAILS])

    def check_zeros(self, origin: Array, faults: Faults) -> None:
        """A new tax number that is a known one without its leading zeros needs a decision."""
        new = np.flatnonzero(~self.visible)
        position = dict(zip(self.tins.take(new).to_pylist(), new.tolist(), strict=True))
        twins: dict[int, list[int]] = {}
        for tin, twin in lost_zeros(position).items():
            twins.setdefault(len(twin), []).append(position[tin])
        for digits, positions in twins.items():
            faults.add(
                origin[np.isin(self.of_row, positions)],
                "tin",
                f"{LOST_ZEROS}; set tin_digits = {digits} in the mapping to restore them, or 0 if "
                "it is another taxpayer",
            )
