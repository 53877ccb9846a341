"""A table of text cells, whatever kind of file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from veritas_ml.arrays import Array

HEADER_SEARCH_ROWS = 50
Recognises = Callable[[str], bool]
Terms = list[tuple[int, int]]  # what feeds one of our columns: signs, and positions in the sheet


@dataclass(frozen=True)
class Cells:
    """One column. An empty cell is null. `typed` marks numbers and dates that were not text."""

    text: pa.Array
    typed: Array | None = None

    def take(self, rows: Array) -> "Cells":
        return Cells(self.text.take(rows), None if self.typed is None else self.typed[rows])


@dataclass(frozen=True)
class Sheet:
    name: str
    headers: list[str]
    columns: list[Cells]
    row_numbers: Array  # as a spreadsheet shows them
    how: dict[str, str]  # how it was read, for the summary
    misshapen: dict[int, str] = field(default_factory=dict)  # by row number: the cause

    def __len__(self) -> int:
        return len(self.row_numbers)

    def keep(self, wanted: Array) -> "Sheet":
        if wanted.all():
            return self
        rows = np.flatnonzero(wanted)
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])


def tidy_header(header: object) -> str:
    return " ".join(str(header).replace("\ufeff", "").split())


def header_merit(row: Sequence[str], recognises: Recognises) -> tuple[int, int]:
    """How like a header a row is: its names that we know, then its cells of words."""
    names = {tidy_header(cell) for cell in row} - {""}
    known = sum(map(recognises, names))
    words = sum(any(map(str.isalpha, name)) for name in names)
    # One known word in a row of data, such as "Office", does not make it the header.
    return known if known > 1 else 0, words


def find_header(rows: Sequence[Sequence[str]], recognises: Recognises) -> int:
    merits = [header_merit(row, recognises) for row in rows[:HEADER_SEARCH_ROWS]]
    return merits.index(max(merits))
