"""Checks whole columns of plain cells, and gives them their types."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, side_by_side
from apps.core.money import Currency
from apps.intake import fields
from apps.intake.amounts import NUMBER, as_minor_units
from apps.intake.cell_rules import (
    AMOUNT_TOO_LARGE,
    EMPTY,
    INDICATOR_TOO_LARGE,
    LARGEST_INDICATOR,
    NOT_A_NUMBER,
    PARSERS,
    REQUIRED,
    Invalid,
)
from apps.intake.faults import Faults

MOST_AUDIT_YEARS = 30


def _parse(name: str, text: pa.Array, faults: Faults) -> pa.Array:
    parser, kind = PARSERS[name]
    encoded = text.dictionary_encode()
    values: list[Any] = []
    causes: dict[str, list[int]] = {}
    for cell in encoded.dictionary.to_pylist():
        try:
            values.append(parser(cell))
        except Invalid as invalid:
            causes.setdefault(str(invalid), []).append(len(values))
            values.append(None)
    for cause, positions in causes.items():
        faults.add(np.isin(floats(encoded.indices), positions), name, cause)
    return pa.array(values, kind).take(encoded.indices)


def as_floats(text: pa.Array) -> pa.Array:
    values = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None).cast(pa.float64())
    return pc.add(pc.if_else(pc.less(pc.abs(values), LARGEST_INDICATOR), values, None), 0.0)


def _numbers(
    cells: Mapping[str, pa.Array],
    convert: Callable[[pa.Array], pa.Array],
    too_large: str,
    faults: Faults,
) -> dict[str, pa.Array]:
    converted = side_by_side(convert, cells)
    for name, text in cells.items():
        if converted[name].null_count > text.null_count:
            bad = filled(text) & ~filled(converted[name])
            numeric = numbers(pc.match_substring_regex(text, NUMBER).fill_null(False))
            faults.add(bad & numeric, name, too_large)
            faults.add(bad & ~numeric, name, NOT_A_NUMBER)
    return converted


def _check_outcomes(columns: dict[str, pa.Array], faults: Faults) -> None:
    year, first, last = (columns[name] for name in ("fiscal_year", "first_year", "last_year"))
    faults.add(~filled(year) & ~filled(first) & ~filled(last), "fiscal_year", "is empty")
    for name, other in (("first_year", last), ("last_year", first)):
        faults.add(~filled(columns[name]) & filled(other), name, "is empty, but its pair is not")
    span = floats(last) - floats(first)
    faults.add(span < 0, "last_year", "is before first_year")
    faults.add(
        span >= MOST_AUDIT_YEARS, "last_year", f"makes an audit of over {MOST_AUDIT_YEARS} years"
    )
    outside = (floats(year) < floats(first)) | (floats(year) > floats(last))
    faults.add(outside, "fiscal_year", "is not between first_year and last_year")
    faults.add(
        filled(year) & (span > 0),
        "fiscal_year",
        "stands beside a span of years; give one or the other",
    )
    columns["first_year"], columns["last_year"] = pc.coalesce(first, year), pc.coalesce(last, year)

    opened, closed = days(columns["opened_on"]), days(columns["closed_on"])
    faults.add(np.isnan(opened) & np.isnan(closed), "closed_on", "is empty, and so is opened_on")
    faults.add(closed < opened, "closed_on", "is before opened_on")
    difference = pc.subtract(columns["tax_after"], columns["tax_before"])
    columns["recovery"] = pc.coalesce(columns["recovery"], difference)
    faults.add(
        ~np.isnan(closed) & ~filled(columns["recovery"]),
        "recovery",
        "is empty: a closed audit needs a recovery (0 if it found nothing), or tax_before and "
        "tax_after",
    )
    hours = floats(columns["hours"])
    faults.add((hours < 0) | (hours > 1e6), "hours", "is not from 0 to 1,000,000")


def _type_of(name: str) -> pa.DataType:
    if name in PARSERS:
        return PARSERS[name][1]
    return pa.int64() if name in fields.AMOUNTS else pa.float64()


def check(
    kind: str, cells: Mapping[str, pa.Array], rows: int, currency: Currency, faults: Faults
) -> pa.Table:
    """All of our columns for that kind of record, then any indicators. A bad cell is null."""
    typed = {name: _parse(name, text, faults) for name, text in cells.items() if name in PARSERS}
    amounts = {name: text for name, text in cells.items() if name in fields.AMOUNTS}
    typed |= _numbers(amounts, partial(as_minor_units, currency=currency), AMOUNT_TOO_LARGE, faults)
    typed |= _numbers(
        {n: text for n, text in cells.items() if n not in typed},
        as_floats,
        INDICATOR_TOO_LARGE,
        faults,
    )
    columns = {
        name: typed.pop(name) if name in typed else pa.nulls(rows, _type_of(name))
        for name in fields.COLUMNS[kind]
    }
    for name in REQUIRED[kind]:
        faults.add(~filled(columns[name]), name, EMPTY)
    if kind == "outcomes":
        _check_outcomes(columns, faults)
        if "closed_on" not in cells:
            found = np.abs(floats(columns["recovery"])) > 0
            faults.add(found, "recovery", "needs a closed_on column, which is missing or misnamed")
    return pa.table(columns | typed)


def blank_table(kind: str) -> pa.Table:
    """A template to fill in."""
    return pa.schema([(name, _type_of(name)) for name in fields.COLUMNS[kind]]).empty_table()
