"""The first rows of an upload, as written and as a mapping reads them."""

from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.intake import fields, problems
from apps.intake.checks import check
from apps.intake.mapping import Mapping
from apps.intake.models import Upload
from apps.intake.reading import read_sheets
from apps.intake.review import extract_files
from apps.intake.sheets import Cells, Sheet
from apps.intake.suggestions import suggest
from apps.jobs.run import Run

SAMPLE_ROWS, SHOWN_ROWS = 200, 5


def _as_json(sheet: Sheet) -> dict[str, Any]:
    head = sheet.keep(np.arange(len(sheet)) < SAMPLE_ROWS)
    return {
        "name": sheet.name,
        "rows": len(sheet),
        "headers": sheet.headers,
        "how": list(sheet.how.items()),
        "numbers": head.row_numbers.tolist(),
        "text": [
            [text and text[:300].replace("\0", "␀") for text in cells.text.to_pylist()]
            for cells in head.columns
        ],
        "typed": [None if cells.typed is None else cells.typed.tolist() for cells in head.columns],
    }


def _as_sheet(sample: dict[str, Any]) -> Sheet:
    columns = [
        Cells(pa.array(text, pa.string()), None if typed is None else np.array(typed, dtype=bool))
        for text, typed in zip(sample["text"], sample["typed"], strict=True)
    ]
    return Sheet(
        sample["name"],
        sample["headers"],
        columns,
        np.array(sample["numbers"], dtype=np.int64),
        dict(sample["how"]),
    )


def examples(upload: Upload) -> dict[str, list[str]]:
    """Each header, with a few of its values."""
    found: dict[str, list[str]] = {}
    for sheet in (sheet for sheets in upload.sample for sheet in sheets):
        for header, text in zip(sheet["headers"], sheet["text"], strict=True):
            if header:
                found.setdefault(header, list(dict.fromkeys(filter(None, text)))[:3])
    return found


def peek(run: Run, upload: int) -> None:
    """The job that opens an upload. A large workbook takes too long for a web request."""
    own = Upload.objects.get(pk=upload)
    mapping, code_page = Mapping.parse(own.mapping, own.kind), Policy.current().encoding
    run.progress(0.1, "Reading")
    own.sample = [
        [_as_json(sheet) for sheet in read_sheets(file, own.kind, mapping, code_page)]
        for file in own.files
    ]
    if own.suggested is None:
        guesses = {} if own.mapping else suggest(own.kind, list(examples(own)))
        own.suggested = list(guesses.values())
        own.mapping = (
            own.mapping
            or Mapping(columns={ours: [theirs] for ours, theirs in guesses.items()}).as_text()
        )
    with run.publishing():
        own.save()


def _cell(name: str, value: Any, policy: Policy) -> str:
    if value is None:
        return ""
    return policy.currency.written(value) if name in fields.AMOUNTS else str(value)


def as_read(upload: Upload, policy: Policy) -> dict[str, Any]:
    """Each sheet's first rows under our columns, or what stops the mapping from reading them."""
    try:
        sheets = [[_as_sheet(sample) for sample in own] for own in upload.sample]
        extracts, notices = extract_files(
            sheets, upload.kind, Mapping.parse(upload.mapping, upload.kind), policy
        )
    except Refusal as refusal:
        return {"stop": str(refusal)}
    shown = []
    for each in extracts:
        rows = check(upload.kind, each.cells, len(each.sheet), policy.currency, each.faults)
        names = [name for name in rows.column_names if name in each.cells]
        shown.append(
            {
                "about": each.about,
                "names": [(name, fields.is_number(name)) for name in names],
                "rows": [
                    [(_cell(name, row[name], policy), fields.is_number(name)) for name in names]
                    for row in rows.slice(0, SHOWN_ROWS).to_pylist()
                ],
                "problems": [
                    problems.sentence(own) for own in problems.describe([each], each.faults)
                ][:SHOWN_ROWS],
            }
        )
    return {"sheets": shown, "notices": notices}
