"""The import job: read, check every row, then load."""

from collections.abc import Sequence
from typing import Any

from apps.core.models import Policy
from apps.intake.mapping import Mapping
from apps.intake.models import Source
from apps.intake.reading import read_sheets
from apps.intake.review import review
from apps.intake.sheets import Sheet
from apps.intake.storing import Mark, discard_unfinished, report_problems, store
from apps.jobs.run import Run


def import_sheets(
    run: Run,
    sheets: Sequence[Sequence[Sheet]],
    *,
    name: str,
    kind: str,
    mapping: Mapping,
    skip_invalid: bool,
    dry_run: bool,
    source: Source | None = None,
) -> None:
    if not dry_run:
        discard_unfinished()
    began = Mark.now()
    run.progress(0.15, "Checking every row")
    checked = review(sheets, kind, mapping, Policy.current())
    run.result.update(checked.summary, dry_run=dry_run)
    report_problems(run, checked, skip_invalid=skip_invalid)
    if not dry_run and len(checked.load.journal):
        store(run, checked, name, began, source, skip_invalid=skip_invalid)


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
