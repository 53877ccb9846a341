"""Any table with a header as a labelled table. It is read as an import would read it."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from django.utils.translation import gettext as _

from apps.core.columns import filled, floats, numbers, texts
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.intake import fields, limits, words
from apps.intake.cell_rules import NOT_A_NUMBER
from apps.intake.checks import as_floats
from apps.intake.extract import find_column
from apps.intake.formats import Formats
from apps.intake.furniture import TOTAL
from apps.intake.mapping import Mapping
from apps.intake.reading import read_sheets
from apps.intake.sheets import Cells, Sheet
from apps.lab import survey
from veritas_ml.arrays import Array
from veritas_ml.comparison import Labelled

MOST_ROWS, MOST_FEATURES, MOST_CATEGORIES = 200_000, 500, 30
MOST_NAMED_CELLS = 10
IDENTIFIERS = {"id", "tin", "respondent", "row", "index", "name"}
YES = {"1", "true", "yes", "y", "positive", "oui", "si", "sí"}


def _tidy(cell: str) -> str | None:
    return None if cell.strip() == "?" else words.or_nothing(words.plain(cell))


def _column(sheet: Sheet, header: str) -> int:
    if (position := find_column(sheet, header)) is None:
        raise Refusal(
            f"{sheet.name} has no column {header!r}. It has: {', '.join(sheet.headers)[:600]}."
        )
    return position


def _is_numeric(cells: Cells) -> bool:
    written = cells.text.drop_null()
    return bool(
        2 * numbers(pc.match_substring_regex(written, r"^\PL*\d\PL*([eE][+-]?\d+)?$")).sum()
        >= len(written)
    )


def _numeric_columns(sheet: Sheet, positions: list[int], mapping: Mapping) -> dict[int, Array]:
    used = {("x_value", at): sheet.columns[at] for at in positions}
    formats, values = Formats(sheet, used, mapping, Policy.current().currency), {}
    for name, at in used:
        try:
            text, broken = formats.plain(name, at)
        except Refusal as doubt:
            raise Refusal(
                re.sub("Set decimal = .*", "Choose the decimal mark (--decimal).", str(doubt))
            ) from None
        values[at] = floats(as_floats(text))
        for rows, cause in [
            *broken,
            (np.flatnonzero(filled(text) & np.isnan(values[at])), NOT_A_NUMBER),
        ]:
            if len(rows):
                raise formats.refusal(
                    at, rows[0], sheet.columns[at].text[rows[0]].as_py(), f"{cause}."
                )
    return values


def _check_ratings(sheet: Sheet, numeric: dict[int, Array]) -> None:
    wrong = survey.wrong_ratings(sheet.headers, numeric)
    if not wrong:
        return
    cells = [
        _("row %(row)s, column %(column)s: %(value)s")
        % {
            "row": sheet.row_numbers[row],
            "column": sheet.headers[column],
            "value": sheet.columns[column].text[row].as_py(),
        }
        for row, column in wrong[:MOST_NAMED_CELLS]
    ]
    raise Refusal(
        _(
            "%(file)s: a rating must be from %(lowest)s to %(highest)s. Ratings that are not: "
            "%(count)s. See %(cells)s."
        )
        % {
            "file": sheet.name,
            "lowest": survey.LOWEST_RATING,
            "highest": survey.HIGHEST_RATING,
            "count": len(wrong),
            "cells": "; ".join(cells),
        }
    )


def _classes(sheet: Sheet, position: int, notices: list[str]) -> Array:
    """The positive class is the one that says yes, else the rarer."""
    values = texts(
        words.rewrite(
            sheet.columns[position].text, lambda cell: re.sub(r"[.,]0+$", "", cell.casefold())
        )
    )
    counts = Counter(values.tolist())
    if len(counts) != 2:
        raise Refusal(
            f"{sheet.name}, column {sheet.headers[position]}: a label must have two values, and "
            f"this has {len(counts):,} ({', '.join(list(counts)[:6])})."
        )
    positive = min(sorted(counts), key=lambda value: (value not in YES, counts[value]))
    notices.append(f"The positive class is {positive!r}.")
    return np.asarray(values == positive)


def _records(file: dict[str, str], label: str, mapping: Mapping, notices: list[str]) -> Sheet:
    sheets = read_sheets(file, "declarations", mapping, Policy.current().encoding)
    sheet = next((own for own in sheets if find_column(own, label) is not None), sheets[0])
    limits.require(sheet.name, "rows", len(sheet), MOST_ROWS)
    sheet.columns[:] = [Cells(words.rewrite(own.text, _tidy), own.typed) for own in sheet.columns]
    cells = np.sum([filled(own.text) for own in sheet.columns], axis=0)
    is_total = np.array(
        [bool(TOTAL.fullmatch(cell)) for cell in texts(sheet.columns[0].text)], dtype=bool
    )
    for row in sheet.row_numbers[(cells > 1) & np.isin(sheet.row_numbers, list(sheet.misshapen))]:
        raise Refusal(f"{sheet.name}, row {row}: the row {sheet.misshapen[row]}.")
    labelled = filled(sheet.columns[_column(sheet, label)].text) & ~is_total
    if unlabelled := int(np.sum(~labelled & (cells > 0))):
        notices.append(f"Rows left out, as totals or for want of {label}: {unlabelled:,}.")
    return sheet.keep(labelled)


def from_file(
    file: dict[str, str], label: str, group: str = "", decimal: str | None = None, *, classes: bool
) -> tuple[Labelled, list[str]]:
    """The table, and notices. Without `classes`, the label may be any number."""
    notices, mapping = list[str](), Mapping(decimal=decimal or None, only={label: []})
    sheet = _records(file, label, mapping, notices)
    answer = _column(sheet, label)
    grouping = _column(sheet, group) if group else find_column(sheet, "tin")
    candidates = [
        at
        for at, header in enumerate(sheet.headers)
        if header and at not in (answer, grouping) and fields.letters(header) not in IDENTIFIERS
    ]
    measured = [
        at for at in candidates + [answer] * (not classes) if _is_numeric(sheet.columns[at])
    ]
    numeric = _numeric_columns(sheet, measured, mapping)
    if not classes:
        _check_ratings(sheet, numeric)
    target = numeric[answer] if answer in numeric else _classes(sheet, answer, notices)
    features, used = list[tuple[str, Array]](), {answer, grouping}
    for at in candidates:
        values = texts(sheet.columns[at].text)
        if at in numeric:
            features.append((sheet.headers[at], numeric[at]))
        elif len(set(values.tolist())) <= min(MOST_CATEGORIES, len(sheet) / 2):
            flags = pd.get_dummies(pd.Series(values).mask(values == ""), sheet.headers[at], ": ")
            features += flags.items()
        else:
            continue
        used.add(at)
    if unused := [header for at, header in enumerate(sheet.headers) if header and at not in used]:
        notices.append(f"Columns not used, as identifiers or free text: {', '.join(unused)}.")
    limits.require(sheet.name, "features", len(features), MOST_FEATURES)
    groups = np.arange(len(sheet))
    if grouping is not None:
        codes = floats(sheet.columns[grouping].text.dictionary_encode().indices)
        groups = np.where(np.isnan(codes), len(sheet) + groups, codes).astype(np.int64)
        notices.append(f"Rows with the same {sheet.headers[grouping]} stay in one fold.")
    matrix = (
        np.array([values for _name, values in features], dtype=np.float32)
        .reshape(len(features), len(sheet))
        .T
    )
    return Labelled(matrix, target, groups, tuple(name for name, _values in features)), notices
