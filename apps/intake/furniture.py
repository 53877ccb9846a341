"""Tells a sheet's records from its blank rows, repeated headers, totals and notes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import numbers
from apps.core.errors import Refusal
from apps.intake import dates, fields, words
from apps.intake.sheets import Cells, Sheet, Terms
from veritas_ml.arrays import Array

TOTAL = re.compile(
    r"\b((grand|sub|sous)[ -]?)?(total(s|es|e)?|totaux|sum|summe|somme|suma|gesamt|(ال)?مجموع|"
    r"(ال)?[اإ]جمالي)\b",
    re.I,
)


def _has_text(cells: Cells) -> Array:
    return numbers(
        pc.greater(pc.binary_length(pc.utf8_trim_whitespace(cells.text)), 0).fill_null(False)
    )


def _is_header(sheet: Sheet, row: int, cells: dict[int, str]) -> bool:
    """Whether a row repeats the header, as where two extracts were pasted together."""
    names = list(map(fields.letters, sheet.headers))
    found = {at: fields.letters(cell) for at, cell in cells.items()}
    if 2 * sum(name in names for name in found.values() if name) <= max(len(found), 2):
        return False
    if any(name != names[at] for at, name in found.items()):
        raise Refusal(
            f"{sheet.name}, row {sheet.row_numbers[row]}: it is a second header, with other "
            "columns or in another order. Save the rows below it as a file of their own."
        )
    return True


def find_furniture(sheet: Sheet, terms: dict[str, Terms]) -> tuple[Array, list[int]]:
    """The rows that hold no record, and the numbers of those among them that are not blank."""
    tin = (
        sheet.columns[terms["tin"][0][1]].text
        if "tin" in terms
        else pa.nulls(len(sheet), pa.string())
    )
    suspect = ~numbers(pc.match_substring_regex(tin, r"^\s*\S*[0-9٠-٩]").fill_null(False))
    suspects = np.flatnonzero(suspect)
    part = [cells.take(suspects) for cells in sheet.columns]
    present = np.column_stack([_has_text(cells) for cells in part])
    furniture = np.zeros(len(sheet), dtype=bool)
    furniture[suspects] = ~present.any(axis=1)
    keys = [
        at for name, own in terms.items() if name in fields.YEARS | fields.DATES for _, at in own
    ]
    others = [at for name, own in terms.items() if not fields.is_number(name) for _, at in own]
    has_figures = len(others) < sum(map(len, terms.values()))
    last_record, skipped = np.flatnonzero(~suspect).max(initial=-1), []
    for index in np.flatnonzero(present.any(axis=1)).tolist():
        row, positions = int(suspects[index]), np.flatnonzero(present[index])
        first = words.plain(part[positions[0]].text[index].as_py())
        dated = any(
            dates.year_of(part[at].text[index].as_py() or "") not in (None, first) for at in keys
        )
        at_foot = row > last_record >= 0
        if (
            _is_header(sheet, row, {at: part[at].text[index].as_py() for at in positions.tolist()})
            or TOTAL.search(tin[row].as_py() or "")
            or (TOTAL.match(first) and (not dated or len(first.split()) == 1) and (keys or at_foot))
            or (at_foot and len(positions) == 1 and (" " in first or has_figures))
            or (at_foot and has_figures and not present[index, others].any())
        ):
            furniture[row] = True
            skipped.append(int(sheet.row_numbers[row]))
    return furniture, skipped
