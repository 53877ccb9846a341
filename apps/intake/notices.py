"""Declarations that pass every check, yet look wrong or may not do what their sender expects."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import days, filled, floats, numbers, texts
from apps.core.models import Policy
from apps.intake.known import Known
from apps.intake.verdicts import Verdicts
from apps.register import reader
from apps.register.model_inputs import covered
from apps.register.versions import Verdict
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.records import first_day

FAR_OFF = 300  # a slip of a thousand, give or take a real change of a factor of three


def _far_off_last_year(rows: pa.Table, known: Known, stored: pa.Table) -> list[str]:
    keys = known.keys_of(rows)
    every_key = np.concatenate([reader.keys_of(stored), keys])
    order = np.argsort(every_key, kind="stable")
    before = order[np.searchsorted(every_key[order], keys - 1, side="right") - 1]
    notices = []
    for name in ("turnover", "total_assets"):
        now = floats(rows[name])
        then = np.concatenate([floats(stored[name]), floats(rows[name])])[before]
        comparable = (every_key[before] == keys - 1) & (now > 0) & (then > 0)
        far = np.flatnonzero(comparable & ((now > FAR_OFF * then) | (then > FAR_OFF * now)))
        if len(far):
            examples = ", ".join(
                f"{row['tin']} ({row['fiscal_year']})" for row in rows.take(far[:3]).to_pylist()
            )
            notices.append(
                f"In {len(far):,} of {comparable.sum():,} declarations, {name} is about a "
                f"thousand times off the year before, or more: {examples}. If a file is in "
                "thousands, multiply its amounts by 1000 (scale = 1000 in a mapping file)."
            )
    return notices


def _ignored_details(
    rows: pa.Table, known: Known, verdicts: Verdicts, stored: pa.Table
) -> list[str]:
    """Rows that repeat stored figures change nothing, whatever else they say."""
    repeated = verdicts.repeat_stored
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
        "Rows that repeat stored figures with another segment, activity, sector or office: "
        f"{differs.sum():,}. They change nothing. To correct them, withdraw the earlier import or "
        "give them a higher version; to move a taxpayer, import taxpayers."
    ]


def _surprises(rows: pa.Table, known: Known, verdicts: Verdicts, stored: pa.Table) -> list[str]:
    """Rows that may not do what their sender expects."""
    current, stored_keys = reader.is_current(stored), reader.keys_of(stored)
    repeated = verdicts.repeats[verdicts.repeat_stored]
    amending = np.flatnonzero(verdicts.verdict == Verdict.AMENDED)
    keys = known.keys_of(rows)[amending]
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


def _leaving_cover(known: Known, policy: Policy) -> list[str]:
    """A trader that files as a bank would escape scoring."""
    before, after = (
        covered(policy, details["activity_code"]) for details in (known.details, known.updated)
    )
    if not len(leaving := np.flatnonzero(known.visible & before & ~after)):
        return []
    return [
        f"Known taxpayers that now file under an activity that is not scored: {len(leaving):,}, "
        f"such as {', '.join(known.tins.take(leaving[:3]).to_pylist())}. Check their codes."
    ]


def notices_of(
    rows: pa.Table, known: Known, verdicts: Verdicts, stored: pa.Table, policy: Policy
) -> list[str]:
    return [
        *_far_off_last_year(rows, known, stored),
        *_ignored_details(rows, known, verdicts, stored),
        *_surprises(rows, known, verdicts, stored),
        *_leaving_cover(known, policy),
    ]
