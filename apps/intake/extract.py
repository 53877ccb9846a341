"""Applies a mapping to a sheet: which rows count, and which cells feed each of our columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import filled, numbers
from apps.core.errors import Refusal
from apps.core.money import Currency
from apps.intake import fields, words
from apps.intake.faults import Faults
from apps.intake.formats import Formats
from apps.intake.furniture import find_furniture
from apps.intake.mapping import Mapping
from apps.intake.numerals import combine
from apps.intake.sheets import Cells, Sheet, Terms
from veritas_ml.arrays import Array

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Extract:
    """One sheet's rows under our column names, as plain text."""

    sheet: Sheet
    terms: dict[str, Terms]
    cells: dict[str, pa.Array]
    faults: Faults
    about: dict[str, object]


def find_column(sheet: Sheet, header: str) -> int | None:
    exact = [at for at, own in enumerate(sheet.headers) if own == " ".join(header.split())]
    found = exact or [
        at
        for at, own in enumerate(sheet.headers)
        if own and fields.letters(own) == fields.letters(header)
    ]
    if len(found) > 1:
        raise Refusal(
            f"{sheet.name} has {len(found)} columns named {header!r}. Rename all but one."
        )
    return found[0] if found else None


def _signed(sheet: Sheet, name: str, header: str) -> tuple[int, int | None]:
    flipped = fields.is_number(name) and header.startswith("-") and header not in sheet.headers
    return (-1, find_column(sheet, header[1:])) if flipped else (1, find_column(sheet, header))


def resolve(sheet: Sheet, kind: str, mapping: Mapping) -> dict[str, Terms]:
    """The sheet's columns behind each of ours."""
    terms: dict[str, Terms] = {}
    for name, headers in mapping.sources.items():
        found = [_signed(sheet, name, header) for header in headers]
        if present := [(sign, at) for sign, at in found if at is not None]:
            if not fields.is_number(name):  # a list gives its name in each of several files
                if len(set(present)) > 1:
                    raise Refusal(
                        f"{sheet.name} has several columns that the mapping uses as {name}, "
                        "which is not a figure, so it cannot be a sum."
                    )
                present = present[:1]
            elif len(present) < len(found):
                absent = next(h for h, (_, at) in zip(headers, found, strict=True) if at is None)
                raise Refusal(
                    f"{sheet.name} has no column {absent!r}, which the mapping adds into {name}."
                )
            terms[name] = present
    spoken_for = {at for own in terms.values() for _, at in own}
    spoken_for |= {
        at for header in mapping.ignore if (at := find_column(sheet, header)) is not None
    }
    overridden = {*terms, *mapping.constants}
    for position, header in enumerate(sheet.headers):
        ours = fields.our_name(kind, header)
        if ours and ours not in overridden and position not in spoken_for:
            if ours in terms:
                raise Refusal(f"{sheet.name} has two columns for {ours}. Remove or rename one.")
            terms[ours] = [(1, position)]
    return {name: own for name, own in terms.items() if name not in mapping.constants}


def require_headers(sheets: Sequence[Sheet], mapping: Mapping) -> None:
    """A header that the mapping names and no file has is a mistake, not an empty column."""
    for header in mapping.headers:
        if all(find_column(sheet, header) is None for sheet in sheets):
            raise Refusal(
                f"The mapping names the column {header.removeprefix('-')!r}, which no file has."
            )


def _comparable(text: str) -> str:
    return re.sub(r"(?<=\d)\.0$", "", words.plain(text).casefold())


def _on_dates(
    sheet: Sheet, position: int, values: list[str], mapping: Mapping, currency: Currency
) -> Array:
    """The rows whose date is one of these ISO dates, in the order that its column is written."""
    key = ("filed_on", position)
    column, _ = Formats(sheet, {key: sheet.columns[position]}, mapping, currency).plain(*key)
    return numbers(pc.is_in(column, pa.array(values, pa.string())))


def _wanted(sheet: Sheet, mapping: Mapping, currency: Currency) -> Array:
    wanted = np.ones(len(sheet), dtype=bool)
    for header, values in mapping.only.items():
        if (position := find_column(sheet, header)) is None:
            raise Refusal(f"{sheet.name} has no column {header!r}, which the mapping filters on.")
        column = words.rewrite(sheet.columns[position].text.fill_null(""), _comparable)
        matches = numbers(pc.is_in(column, pa.array(map(_comparable, values), pa.string())))
        if days := list(filter(_ISO_DATE.fullmatch, values)):
            matches = matches | _on_dates(sheet, position, days, mapping, currency)
        wanted &= matches
    return wanted


def _translated(cells: Cells, table: dict[str, str]) -> Cells:
    if not table:
        return cells
    lookup = {_comparable(theirs): ours for theirs, ours in table.items()}
    text = words.rewrite(
        cells.text.fill_null(""), lambda cell: lookup.get(_comparable(cell), cell) or None
    )
    return Cells(text, cells.typed)


def extract(sheet: Sheet, terms: dict[str, Terms], mapping: Mapping, currency: Currency) -> Extract:
    furniture, skipped = find_furniture(sheet, terms)
    misshapen = np.isin(sheet.row_numbers, list(sheet.misshapen))
    wanted = _wanted(sheet, mapping, currency) | misshapen
    filtered = int(np.sum(~wanted & ~furniture))
    sheet = sheet.keep(wanted & ~furniture)
    used = {
        (name, at): _translated(sheet.columns[at], mapping.values.get(name, {}))
        for name, own in terms.items()
        for _, at in own
    }
    formats, faults = Formats(sheet, used, mapping, currency), Faults()
    for row in np.flatnonzero(np.isin(sheet.row_numbers, list(sheet.misshapen))).tolist():
        faults.add([row], "", sheet.misshapen[int(sheet.row_numbers[row])])
    cells = {}
    for name, own in terms.items():
        parts = []
        for sign, position in own:
            text, broken = formats.plain(name, position)
            parts.append((sign, text))
            for rows, cause in broken:
                faults.add(rows, name, cause)
        scale = mapping.scale if name in fields.AMOUNTS else Decimal(1)
        as_it_is = len(parts) == 1 and parts[0][0] > 0 and scale == 1
        cells[name] = parts[0][1] if as_it_is else combine(parts, scale)
    cells |= {
        name: pa.repeat(pa.scalar(value), len(sheet)) for name, value in mapping.constants.items()
    }

    taken = {at for _, at in used} | {find_column(sheet, header) for header in mapping.only}
    unused = [
        header or f"(column {at + 1}, without a name)"
        for at, header in enumerate(sheet.headers)
        if at not in taken and (header or filled(sheet.columns[at].text).any())
    ]
    about = {
        "name": sheet.name,
        "rows": len(sheet),
        "read_as": sheet.how | formats.decided,
        "unused_columns": unused,
        "filtered_rows": filtered,
        "skipped_rows": skipped,
    }
    return Extract(sheet, terms, cells, faults, about)
