"""Makes one declaration of each taxpayer's year, from one sheet or from several statements."""

from collections.abc import Sequence, Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, whole
from apps.intake import fields
from apps.intake.declarations import indicator_text
from apps.intake.faults import Faults
from apps.intake.verdicts import figures_of
from veritas_ml.arrays import Array, run_starts


def are_parts(one: Set[str], other: Set[str]) -> bool:
    """Whether two sets of figures look like different statements of one declaration."""
    return 2 * len(one & other) < min(len(one), len(other))


def _statement_of_sheets(figure_sets: Sequence[Set[str]]) -> list[int]:
    kinds: list[Set[str]] = []
    for figures in figure_sets:
        if all(are_parts(figures, kind) for kind in kinds):
            kinds.append(figures)
    return [
        next(at for at, kind in enumerate(kinds) if not are_parts(figures, kind))
        for figures in figure_sets
    ]


def _identity(*columns: Array) -> Array:
    """A number for each distinct combination of the columns."""
    order = np.lexsort(columns)
    identity = np.empty(len(order), dtype=np.int64)
    identity[order] = np.cumsum(run_starts(*(column[order] for column in columns))) - 1
    return identity


def _check_repeats(rows: pa.Table, identity: Array, origin: Array, faults: Faults) -> None:
    repeated = np.flatnonzero(np.bincount(identity)[identity] > 1)
    part = rows.take(repeated)
    seen: dict[int, set[object]] = {}
    for own, figures in zip(
        identity[repeated].tolist(),
        figures_of(part.append_column("indicators", indicator_text(part))),
        strict=True,
    ):
        seen.setdefault(own, set()).add(figures)
    faults.add(
        origin[np.isin(identity, [own for own, figures in seen.items() if len(figures) > 1])],
        "fiscal_year",
        "occurs more than once for this taxpayer, with different figures; tell the rows apart "
        "with version or filed_on, or keep one with [only] in the mapping",
    )


def join(
    rows: pa.Table, sheet_of_row: Array, figure_sets: Sequence[Set[str]], faults: Faults
) -> tuple[pa.Table, Array, Array, list[str]]:
    """The sound declarations, the row that leads each, every row's leading row, and notices."""
    lead = np.arange(len(rows))
    origin = np.flatnonzero(filled(rows["tin"]) & filled(rows["fiscal_year"]))
    if len(origin) < len(rows):
        rows = rows.take(origin)
    statement = np.array(_statement_of_sheets(figure_sets))[sheet_of_row[origin]]
    firm = numbers(whole(rows["tin"]).dictionary_encode().indices)
    year = numbers(rows["fiscal_year"])
    version = np.nan_to_num(floats(rows["version"]), nan=-1)
    filed = np.nan_to_num(days(rows["filed_on"]), nan=-1e6)
    sound = ~np.isin(origin, faults.rows)
    _check_repeats(
        rows.filter(sound) if faults else rows,
        _identity(firm, year, version, filed, statement)[sound],
        origin[sound],
        faults,
    )
    if not statement.any():
        sound = ~np.isin(origin, faults.rows)
        return (rows if sound.all() else rows.filter(sound)), origin[sound], lead, []

    # Statements pair up by year; where one of them has several versions, by version and date too.
    own_year, own_version = _identity(firm, year), _identity(firm, year, version, filed, statement)
    _, distinct = np.unique(own_version, return_index=True)
    versions = np.zeros((own_year.max() + 1, statement.max() + 1), dtype=np.int64)
    np.add.at(versions, (own_year[distinct], statement[distinct]), 1)
    several = versions.max(axis=1)[own_year] > 1
    pair = _identity(firm, year, version * several, filed * several)
    parts = np.zeros((pair.max() + 1, statement.max() + 1), dtype=bool)
    parts[pair, statement] = True
    unpaired = several & (parts[pair] != (versions[own_year] > 0)).any(axis=1)
    faults.add(
        origin[unpaired],
        "fiscal_year",
        "has several versions, and the statements do not agree on their version and filed_on",
    )

    first = np.unique(pair, return_index=True)[1]
    lead[origin] = origin[first][pair]
    columns, faulty = {}, np.isin(lead[origin], lead[faults.rows])
    for name in rows.column_names:
        chosen, present = first.copy(), np.flatnonzero(filled(rows[name]))[::-1]
        chosen[pair[present]] = present
        columns[name] = rows[name].take(chosen)
        if fields.is_figure(name) or name == "segment":
            differs = pc.not_equal(rows[name], columns[name].take(pair)).fill_null(False)
            faults.add(
                origin[numbers(differs) & ~faulty],
                name,
                "differs between the statements of this declaration",
            )
    sound = ~np.isin(origin[first], lead[faults.rows])
    notices = []
    if lone := int(np.sum(~parts.all(axis=1) & sound)):
        notices.append(
            f"Declarations in only some of the statements: {lone:,}. Their other accounts are "
            "empty."
        )
    return pa.table(columns).filter(sound), origin[first][sound], lead, notices
