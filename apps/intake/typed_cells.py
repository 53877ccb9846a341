"""Cells that come with types, from workbooks, Parquet and queries, as columns of text."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from apps.intake import limits
from apps.intake.sheets import Cells

# A float holds 15 digits. A longer one keeps its exponent, so that no tax number is made up.
EXACT_FLOATS = 1e15


def spell(value: Any) -> str | None:
    match value:
        case str():
            return value or None
        case float():
            if value != value:
                return None
            if abs(value) >= EXACT_FLOATS:
                return f"{value:.16e}"
            return str(int(value)) if value.is_integer() else repr(value)
        case bool():
            return str(value).lower()
        case date():
            return value.isoformat()[:10]
        case Decimal():
            return format(value, "f")
    return None if value is None else str(value)


def cells_of(values: Sequence[Any]) -> Cells:
    typed = np.fromiter((not isinstance(value, str | bool) for value in values), bool, len(values))
    return Cells(pa.array(map(spell, values), pa.string(), size=len(values)), typed)


class Columns:
    """Collects a table block by block, and refuses it as soon as it passes a limit."""

    def __init__(self, name: str, width: int, most_text: int) -> None:
        limits.require_shape(name, 0, width)
        self.name, self.most_text = name, most_text
        self.rows = self.text_bytes = 0
        self.blocks = [[cells_of([])] for _ in range(width)]

    def require_room(self, text_bytes: int) -> None:
        limits.require(self.name, "bytes of text", self.text_bytes + text_bytes, self.most_text)

    def add(self, block: Sequence[Cells]) -> None:
        self.rows += len(block[0].text)
        limits.require_shape(self.name, self.rows, len(self.blocks))
        for blocks, cells in zip(self.blocks, block, strict=True):
            blocks.append(cells)
            self.text_bytes += max(cells.text.nbytes - 5 * len(cells.text), 0)  # less its index
        self.require_room(0)

    def add_rows(self, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self.add([cells_of(values) for values in zip(*rows, strict=True)])

    def cells(self) -> list[Cells]:
        return [
            Cells(
                pa.concat_arrays([each.text for each in blocks]),
                np.concatenate(
                    [
                        np.zeros(len(each.text), dtype=bool) if each.typed is None else each.typed
                        for each in blocks
                    ]
                ),
            )
            for blocks in self.blocks
        ]
