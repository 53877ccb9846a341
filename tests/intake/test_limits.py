"""Input past a limit is refused by a command that may use only 1 GB."""

import os
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from apps.intake import limits
from tests.services import ROOT

CAPPED = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({limits.GIB}, {limits.GIB}))
from veritas_site.cli import main
main()
"""


def too_large(path):
    with path.open("wb") as stream:
        stream.truncate(limits.FILE_BYTES + 1)


def too_many_rows(path):
    path.write_bytes(b"tin,fiscal_year,segment,cash\n" + b"1,2020,SME,1\n" * (limits.ROWS + 1))


def too_many_columns(path):
    path.write_text("tin,fiscal_year," + ",".join(f"x_{n}" for n in range(limits.COLUMNS)))


def too_large_unzipped(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/a.xml", "w") as member,
    ):
        for _ in range(400):
            member.write(bytes(limits.MIB))


def a_cell_in_the_far_corner(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "tin")
        sheet.write("XFD1048576", 1)


def too_many_parquet_rows(path):
    pyarrow.parquet.write_table(pa.table({"tin": pa.repeat(1, limits.ROWS + 1)}), path)


@pytest.mark.parametrize(
    "make",
    [
        too_large,
        too_many_rows,
        too_many_columns,
        too_large_unzipped,
        a_cell_in_the_far_corner,
        too_many_parquet_rows,
    ],
)
def test_it_is_refused_with_its_limit(db, make, tmp_path):
    make(path := tmp_path / "file")
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, "import", "declarations", path],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    path.unlink()
    assert done.returncode == 1
    assert "the limit" in done.stderr


def test_the_limits_leave_room_for_five_million_declarations():
    limits.require_shape("file", 5_000_001, 50)
    assert limits.FILE_BYTES / 5_000_000 > 400
