"""Opens a file by what it holds, whatever its name says."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from apps.core import files
from apps.core.errors import Refusal
from apps.intake import fields, limits
from apps.intake.mapping import Mapping
from apps.intake.read_parquet import read_parquet
from apps.intake.read_text import read_text
from apps.intake.read_workbook import read_workbook
from apps.intake.sheets import Sheet

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


BLOCK_BYTES = 1 << 24


def _blocks(file: dict[str, str]) -> Iterator[bytes]:
    if "key" in file:
        yield from files.blocks(file["key"])
        return
    try:
        limits.require(file["name"], "bytes", Path(file["path"]).stat().st_size, limits.FILE_BYTES)
        with Path(file["path"]).open("rb") as stream:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
    except OSError as error:
        raise Refusal(f"{file['name']}: {error.strerror}.") from None


def _content(file: dict[str, str]) -> bytes:
    """A text of too many lines is refused before it is held in memory."""
    blocks = _blocks(file)
    first, second = next(blocks, b""), next(blocks, b"")
    if second and not first.startswith((ZIP, OLD_EXCEL, PARQUET)):
        ending = b"\n" if b"\n" in first else b"\r"
        lines = sum(block.count(ending) for block in chain([first, second], blocks))
        limits.require(file["name"], "lines", lines - 1, limits.ROWS)
    return b"".join(_blocks(file)) if second else first


def read_sheets(file: dict[str, str], kind: str, mapping: Mapping, code_page: str) -> list[Sheet]:
    """A file has a `name`, and a `path` on this machine or the `key` of a stored file."""
    name, data = file["name"], _content(file)
    mapped = {fields.letters(header) for header in mapping.headers}

    def recognises(header: str) -> bool:
        return fields.letters(header) in mapped or fields.our_name(kind, header) is not None

    if data.startswith(PARQUET):
        return [read_parquet(name, data)]
    if not data.startswith((ZIP, OLD_EXCEL)):
        return [read_text(name, data, mapping.encoding or code_page, recognises)]
    if sheets := list(read_workbook(name, data, mapping.sheets, recognises)):
        return sheets
    named = f" named {' or '.join(mapping.sheets)}" if mapping.sheets else ""
    raise Refusal(f"{name} has no sheet{named} with anything in it.")
