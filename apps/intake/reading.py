"""Opens a file by what it holds, whatever its name says."""

from apps.core.errors import Refusal
from apps.intake import fields, limits
from apps.intake.mapping import Mapping
from apps.intake.read_parquet import read_parquet
from apps.intake.read_text import read_text
from apps.intake.read_workbook import read_workbook
from apps.intake.sheets import Sheet

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_sheets(name: str, data: bytes, kind: str, mapping: Mapping, code_page: str) -> list[Sheet]:
    limits.require(name, "bytes", len(data), limits.FILE_BYTES)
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
