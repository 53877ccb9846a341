"""Reads XLSX, XLS and ODS."""

import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, takewhile
from typing import Any

import numpy as np

from apps.core.errors import Refusal
from apps.intake import limits, workbook_rows
from apps.intake.sheets import HEADER_SEARCH_ROWS, Recognises, Sheet, find_header, tidy_header
from apps.intake.typed_cells import Columns, spell

_SHEET_END = None


def _damaged(name: str) -> Refusal:
    return Refusal(f"{name} is not a workbook that we can open: it is damaged, or has a password.")


def _unzipped_size(name: str, data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unzipped = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise _damaged(name) from None
    limits.require(name, "bytes once unzipped", unzipped, limits.unzipped_bytes(len(data)))
    return unzipped


def _messages(name: str, data: bytes, wanted: Sequence[str]) -> Any:
    """What `workbook_rows` prints, with a mark after each sheet."""
    memory = limits.workbook_memory(_unzipped_size(name, data))
    command = [sys.executable, "-P", workbook_rows.__file__, json.dumps([memory, list(wanted)])]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdin
        assert child.stdout
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(data)
            whole_lines = takewhile(lambda line: line.endswith(b"\n"), child.stdout)
            for position, message in enumerate(map(json.loads, whole_lines)):
                if position and isinstance(message, dict):
                    yield _SHEET_END
                yield message
            status = child.wait()
        finally:
            child.kill()
    if status == workbook_rows.DAMAGED:
        raise _damaged(name)
    if status:
        raise Refusal(
            f"{name} needs more than the limit of {memory // limits.MIB:,} MiB of memory for a "
            "workbook of its size. Delete any cells far below or beside its table, or save it "
            "as CSV."
        )


def read_workbook(
    name: str, data: bytes, wanted: Sequence[str], recognises: Recognises
) -> Iterator[Sheet]:
    """The wanted sheets, or else every visible one that holds anything."""
    cells = 0
    with closing(_messages(name, data, wanted)) as messages:
        for about in messages:
            label = name if about["alone"] else f"{name} [{about['title']}]"
            limits.require_shape(label, about["height"], about["width"])
            cells += about["height"] * about["width"]
            limits.require(name, "cells", cells, limits.CELLS)
            blocks = takewhile(lambda block: block is not _SHEET_END, messages)
            first = next(blocks)
            head = [[spell(cell) or "" for cell in row] for row in first[:HEADER_SEARCH_ROWS]]
            start = find_header(head, recognises)
            columns = Columns(label, len(head[start]), limits.unzipped_bytes(len(data)))
            for block in chain([first[start + 1 :]], blocks):
                columns.add_rows(block)
            header_row = about["above"] + start + 1
            yield Sheet(
                name=label,
                headers=[tidy_header(cell) for cell in head[start]],
                columns=columns.cells(),
                row_numbers=np.arange(columns.rows) + header_row + 1,
                how={"format": "workbook", "sheet": about["title"], "header row": str(header_row)},
            )
