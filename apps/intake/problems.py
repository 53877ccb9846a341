"""Reports faults by file, row, column, value and cause, and writes out the rejected rows."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core import tables
from apps.intake.extract import Extract
from apps.intake.faults import Faults

LONGEST_VALUE = 80


def starts_of(extracts: Sequence[Extract]) -> Any:
    """Where each sheet's rows begin, in the numbering that runs through all of them."""
    return np.cumsum([0, *(len(each.sheet) for each in extracts)])


def _located(extracts: Sequence[Extract], faults: Faults) -> Iterator[tuple[int, int, str, str]]:
    starts = starts_of(extracts)
    for row, column, cause in faults:
        sheet = int(np.searchsorted(starts, row, side="right")) - 1
        yield sheet, row - int(starts[sheet]), column, cause


def _describe(extract: Extract, row: int, column: str, cause: str) -> dict[str, Any]:
    sheet = extract.sheet
    if column == "fiscal_year" and column not in extract.terms and "first_year" in extract.terms:
        column = "first_year"
    positions = [at for _, at in extract.terms.get(column, [])]
    values = [sheet.columns[at].text[row].as_py() or "" for at in positions]
    if not positions and column in extract.cells:
        values = [extract.cells[column][row].as_py()]
    value = " + ".join(values).replace("\0", "␀")
    return {
        "file": sheet.name,
        "row": int(sheet.row_numbers[row]),
        "column": " + ".join(sheet.headers[at] for at in positions) or column,
        "value": value if len(value) <= LONGEST_VALUE else value[:LONGEST_VALUE] + "…",
        "cause": cause,
    }


def describe(extracts: Sequence[Extract], faults: Faults) -> Iterator[dict[str, Any]]:
    return (
        _describe(extracts[sheet], row, column, cause)
        for sheet, row, column, cause in _located(extracts, faults)
    )


def sentence(problem: dict[str, Any]) -> str:
    place = f"{problem['file']}, row {problem['row']}"
    if not problem["column"]:
        return f"{place}: the row {problem['cause']}."
    value = repr(problem["value"]) if problem["value"] else "the cell"
    return f"{place}, column {problem['column']}: {value} {problem['cause']}."


def rejects(extracts: Sequence[Extract], faults: Faults) -> Iterator[tuple[str, bytes]]:
    """For each sheet with bad rows, a CSV of them as they were written, with their problems."""
    for position, own in groupby(_located(extracts, faults), key=lambda fault: fault[0]):
        sheet = extracts[position].sheet
        causes: dict[int, list[str]] = {}
        for _, row, column, cause in own:
            causes.setdefault(row, []).append(f"{column or 'the row'} {cause}")
        rows = np.array(list(causes))
        kept = [
            at
            for at, header in enumerate(sheet.headers)
            if header not in ("rejected_row", "problem")
        ]
        table = pa.table(
            [
                *(sheet.columns[at].text.take(rows) for at in kept),
                pa.array(sheet.row_numbers[rows]),
                pa.array([". ".join(each) for each in causes.values()]),
            ],
            names=[*(sheet.headers[at] for at in kept), "rejected_row", "problem"],
        )
        stream = io.BytesIO()
        tables.write({"Rejected": table}, stream, "csv")
        yield sheet.name, stream.getvalue()
