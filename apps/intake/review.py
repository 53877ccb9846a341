"""Checks every row of an import, and works out what it would change. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.columns import filled, floats
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.intake import declarations, fields, outcomes, statements, summary, taxpayers
from apps.intake.checks import check
from apps.intake.extract import Extract, extract, require_headers, resolve
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.intake.load import Load
from apps.intake.mapping import Mapping
from apps.intake.notices import notices_of
from apps.intake.problems import starts_of
from apps.intake.sheets import Sheet
from apps.register import reader
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.arrays import Array

_RECONCILE = {"outcomes": outcomes.reconcile, "taxpayers": taxpayers.reconcile}


@dataclass(frozen=True)
class Review:
    kind: str
    extracts: list[Extract]
    faults: Faults
    rows: pa.Table  # those that were set against the register
    origin: Array  # each one's position among the rows of all sheets
    load: Load
    summary: dict[str, Any]

    def again(self, taxpayers: Array, faults: Faults) -> Load:
        """Set the good rows of some taxpayers against the register as it is now."""
        wanted = taxpayers[self.load.known.of_row] & ~np.isin(self.origin, self.faults.rows)
        rows, origin = self.rows.filter(wanted), self.origin[wanted]
        known = Known.look_up(rows["tin"])
        if self.kind == "declarations":
            return declarations.reconcile(rows, origin, faults, known, _versions_of(known))[0]
        return _RECONCILE[self.kind](rows, origin, faults, known)


def _versions_of(known: Known) -> pa.Table:
    return reader.declaration_table(**reader.of_firms(known.id[known.visible].tolist()))


def extract_files(
    files: Sequence[Sequence[Sheet]], kind: str, mapping: Mapping, policy: Policy
) -> tuple[list[Extract], list[str]]:
    """The sheets that hold this kind of record, and a notice for each that does not."""
    require_headers([sheet for sheets in files for sheet in sheets], mapping)
    extracts, notices = [], []
    for sheets in files:
        resolved = [(sheet, resolve(sheet, kind, mapping)) for sheet in sheets]
        lacking = [
            fields.missing_columns(kind, {*terms, *mapping.constants}) for _, terms in resolved
        ]
        if all(lacking):
            missing, (sheet, _) = min(
                zip(lacking, resolved, strict=True), key=lambda pair: len(pair[0])
            )
            raise Refusal(
                f"{sheet.name} has no column for: {'; '.join(missing)}. Its columns are: "
                f"{', '.join(filter(None, sheet.headers))[:600] or 'none'}. Rename them, or use "
                "a mapping."
            )
        for (sheet, terms), missing in zip(resolved, lacking, strict=True):
            if missing:
                notices.append(f"{sheet.name} was left out: it has no column for {missing[0]}.")
            else:
                extracts.append(extract(sheet, terms, mapping, policy.currency))
    return extracts, notices


def _check_halves(
    rows: pa.Table, origin: Array, known: Known, stored: pa.Table, given: set[str], faults: Faults
) -> None:
    """An income statement loaded after its balance sheet would replace it, not join it."""
    current = reader.is_current(stored)
    ours = given & set(ACCOUNTS)
    held = np.column_stack([filled(stored[name])[current] for name in ACCOUNTS])
    shared = held[:, [name in ours for name in ACCOUNTS]].sum(axis=1)
    other_half = 2 * shared < np.minimum(held.sum(axis=1), len(given))
    keys = known.keys_of(rows)
    faults.add(
        origin[
            np.isin(keys, reader.keys_of(stored)[current][other_half])
            & ~(floats(rows["version"]) > 1)
        ],
        "",
        "has other accounts than the stored declaration, and would empty those; import both files "
        "together so that they join, or give it a higher version",
    )


def review(files: Sequence[Sequence[Sheet]], kind: str, mapping: Mapping, policy: Policy) -> Review:
    extracts, notices = extract_files(files, kind, mapping, policy)
    faults, starts, checked = Faults(), starts_of(extracts), []
    for each, start in zip(extracts, starts, strict=False):
        checked.append(check(kind, each.cells, len(each.sheet), policy.currency, each.faults))
        faults.absorb(each.faults, start)
    rows = pa.concat_tables(checked, promote_options="default")
    given = {name for each in extracts for name in each.cells}
    lead = np.arange(len(rows))
    if kind == "declarations":
        sheet_of_row = np.repeat(np.arange(len(extracts)), np.diff(starts))
        figure_sets = [set(filter(fields.is_figure, each.cells)) for each in extracts]
        rows, origin, lead, joined = statements.join(rows, sheet_of_row, figure_sets, faults)
        notices += joined
    else:
        origin = np.setdiff1d(lead, faults.rows)
        rows = rows.take(origin)

    known = Known.look_up(rows["tin"])
    if mapping.tin_digits is None:
        known.check_zeros(origin, faults)
    if kind == "declarations":
        stored = _versions_of(known)
        _check_halves(rows, origin, known, stored, set(filter(fields.is_figure, given)), faults)
        load, verdicts = declarations.reconcile(rows, origin, faults, known, stored)
        notices += notices_of(rows, known, verdicts, stored, policy)
    else:
        load = _RECONCILE[kind](rows, origin, faults, known)

    good = rows
    if faults:
        partners = np.setdiff1d(np.flatnonzero(np.isin(lead, lead[faults.rows])), faults.rows)
        faults.add(partners, "", "belongs to a declaration whose other statement has a problem")
        good = rows.filter(~np.isin(origin, faults.rows))
    about = {
        "kind": kind,
        "files": [each.about for each in extracts],
        **load.counts(),
        "rejected": len(faults.rows),
        "new_taxpayers": int(np.sum(load.touched & ~known.visible)),
        "names": summary.some_names(good),
        "totals": summary.totals(good, given, policy.currency),
        "notices": notices + load.notices,
    }
    return Review(kind, extracts, faults, rows, origin, load, about)
