"""The import job: read, check every row, then load."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from apps.core import files as stored_files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.intake import problems
from apps.intake.mapping import Mapping
from apps.intake.reading import read_sheets
from apps.intake.review import review
from apps.intake.sheets import Sheet
from apps.intake.storing import discard_unfinished, store
from apps.jobs.run import Run

LISTED_PROBLEMS = 1_000


def import_sheets(
    run: Run,
    sheets: Sequence[Sequence[Sheet]],
    *,
    name: str,
    kind: str,
    mapping: Mapping,
    skip_invalid: bool,
    dry_run: bool,
) -> None:
    if not dry_run:
        discard_unfinished()
    run.progress(0.15, "Checking every row")
    checked = review(sheets, kind, mapping, Policy.current())
    described = problems.describe(checked.extracts, checked.faults)
    run.result.update(
        checked.summary,
        dry_run=dry_run,
        problems=list(islice(described, LISTED_PROBLEMS)),
        rejects=[],
    )
    run.result["more_problems"] = next(described, None) is not None
    for position, (sheet, content) in enumerate(problems.rejects(checked.extracts, checked.faults)):
        stored_files.put(key := f"rejects/{run.job.pk}/{position}", content)
        run.result["rejects"].append({"name": sheet, "key": key})
    if checked.faults and not skip_invalid:
        bad = checked.summary["rejected"]
        raise Refusal(
            f"{bad:,} {'row is' if bad == 1 else 'rows are'} invalid, so nothing was stored."
        )
    load = checked.load
    if not dry_run and (len(load.records) or load.touched.any()):
        store(run, load, name)


def import_files(
    run: Run,
    *,
    kind: str,
    files: list[dict[str, str]],
    mapping: str = "",
    skip_invalid: bool = False,
    dry_run: bool = False,
    **_: Any,
) -> None:
    parsed, code_page = Mapping.parse(mapping, kind), Policy.current().encoding
    run.progress(0.02, "Reading")
    sheets = [read_sheets(file, kind, parsed, code_page) for file in files]
    name = ", ".join(file["name"] for file in files)
    import_sheets(
        run,
        sheets,
        name=name,
        kind=kind,
        mapping=parsed,
        skip_invalid=skip_invalid,
        dry_run=dry_run,
    )
