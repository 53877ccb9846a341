"""What an analyst should see before loading: totals to reconcile, and figures that look wrong."""

from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, texts
from apps.core.money import Currency
from apps.intake import fields
from apps.intake.declarations import Verdicts
from apps.intake.known import Known
from apps.register import reader
from apps.register.versions import Verdict
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.records import firm_year, first_day

FAR_OFF = 300  # a slip of a thousand, give or take a real change of a factor of three
SAMPLE = 5


def totals(rows: pa.Table, given: set[str], currency: Currency) -> dict[str, Any]:
    """Each amount's exact sum and count of empty cells."""
    return {
        name: {
            "total": str(
                Decimal(pc.sum(rows[name].cast(pa.decimal128(38, 0)), min_count=0).as_py()).scaleb(
                    -currency.decimals
                )
            ),
            "empty": rows[name].null_count,
        }
        for name in rows.column_names
        if name in fields.AMOUNTS and (name in given or rows[name].null_count < len(rows))
    }


def some_names(rows: pa.Table) -> list[str]:
    """Those with accents or other scripts first, since they show whether the encoding is right."""
    if "name" not in rows.column_names:
        return []
    names = pc.unique(rows["name"].slice(0, 50_000)).drop_null()
    return list(names.take(pc.sort_indices(pc.string_is_ascii(names))[:SAMPLE]).to_pylist())


def far_off_last_year(rows: pa.Table, known: Known, stored: pa.Table) -> list[str]:
    firm = np.where(known.visible, known.id, -1 - np.arange(len(known.id)))[known.of_row]
    keys = firm_year(firm, numbers(rows["fiscal_year"]))
    every_key = np.concatenate([reader.keys_of(stored), keys])
    order = np.argsort(every_key, kind="stable")
    before = order[np.searchsorted(every_key[order], keys - 1, side="right") - 1]
    notices = []
    for name in ("turnover", "total_assets"):
        now, then = (
            floats(rows[name]),
            np.concatenate([floats(stored[name]), floats(rows[name])])[before],
        )
        comparable = (every_key[before] == keys - 1) & (now > 0) & (then > 0)
        far = np.flatnonzero(comparable & ((now > FAR_OFF * then) | (then > FAR_OFF * now)))
        if len(far):
            examples = ", ".join(
                f"{row['tin']} ({row['fiscal_year']})" for row in rows.take(far[:3]).to_pylist()
            )
            notices.append(
                f"In {len(far):,} of {comparable.sum():,} declarations, {name} is about a "
                "thousand times "
                f"off the year before, or more: {examples}. If a file is in thousands, multiply "
                "its amounts by 1000 (scale = 1000 in a mapping file)."
            )
    return notices


def ignored_details(
    rows: pa.Table, known: Known, verdicts: Verdicts, stored: pa.Table
) -> list[str]:
    """Rows that repeat stored figures change nothing, even if they name another segment or
    office."""
    repeated = np.flatnonzero((verdicts.verdict == Verdict.UNCHANGED) & (verdicts.repeats > 0))
    if not len(repeated):
        return []
    details = ["segment", "activity_code", "sector"]
    own = rows.select([*details, "office"]).take(repeated)
    twin = stored.select(details).take(
        pc.index_in(verdicts.repeats[repeated], stored["id"].combine_chunks())
    )
    differs = np.zeros(len(own), dtype=bool)
    for name in details:
        differs |= filled(own[name]) & (texts(own[name]) != texts(twin[name]))
    differs |= filled(own["office"]) & (known.details["office"][known.of_row[repeated]] == "")
    if not differs.any():
        return []
    return [
        f"{differs.sum():,} rows repeat stored figures with another segment, activity, sector or "
        "office, "
        "and change nothing. To correct them, withdraw the earlier import or give them a higher "
        "version; "
        "to move a taxpayer, import taxpayers."
    ]


def surprises(rows: pa.Table, known: Known, verdicts: Verdicts, stored: pa.Table) -> list[str]:
    """Rows that may not do what their sender expects."""
    current, stored_keys = reader.is_current(stored), reader.keys_of(stored)
    repeated = verdicts.repeats[(verdicts.verdict == Verdict.UNCHANGED) & (verdicts.repeats > 0)]
    amending = np.flatnonzero(verdicts.verdict == Verdict.AMENDED)
    keys = firm_year(known.id[known.of_row], numbers(rows["fiscal_year"]))[amending]
    amended = pc.index_in(keys, pa.array(np.where(current, stored_keys, 0)))
    new, old = rows.take(amending), stored.take(amended)
    earlier = (floats(new["version"]) < floats(old["number"])) | (
        ~filled(new["version"]) & (days(new["filed_on"]) < days(old["filed_on"]))
    )
    emptied = np.logical_or.reduce([filled(old[name]) & ~filled(new[name]) for name in ACCOUNTS])
    # A file with every version of a year, the current one too, surprises nobody.
    is_repeated = np.isin(numbers(stored["id"]), repeated)
    outdated = is_repeated & ~np.isin(stored_keys, stored_keys[is_repeated & current])
    counts = {
        "Rows that repeat a version which has since been amended: {:,}. The amendment stands; to "
        "go back, give the row a later filed_on or version.": outdated,
        "Rows stored as earlier versions: {:,}. The current figures do not change.": earlier,
        "Amendments that leave empty some accounts that were filled: {:,}. A version replaces the "
        "whole declaration.": emptied & ~earlier,
        "Declarations filed before their fiscal year began: {:,}. Check the dates.": days(
            rows["filed_on"]
        )
        < first_day(numbers(rows["fiscal_year"])),
    }
    return [text.format(own.sum()) for text, own in counts.items() if own.any()]
