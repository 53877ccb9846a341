"""Every good row of an import, whether it was new or was found unchanged.

Withdrawing an import goes through the journals of the others, to work out what they would have
stored without it. A journal is a Parquet file in the database. It names a declaration's figures
by the id of a stored version that has them.
"""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from apps.core import files
from apps.register.models import Batch


def _key(batch: Batch, *, late: bool) -> str:
    return f"journal/{batch.pk}/{'late' if late else 'rows'}"


def write(batch: Batch, rows: pa.Table, *, late: bool = False) -> None:
    """`late` rows were checked again at publishing, and replace their taxpayers' other rows."""
    stream = pa.BufferOutputStream()
    pyarrow.parquet.write_table(rows, stream, compression="zstd", write_statistics=False)
    files.put(_key(batch, late=late), stream.getvalue().to_pybytes())


def _of_taxpayers(rows: pa.Table, taxpayers: Collection[int]) -> pa.ChunkedArray:
    return pc.is_in(rows["taxpayer_id"], pa.array(list(taxpayers), pa.int64()))


def _opened(batch: Batch, *, late: bool) -> pa.Table | None:
    content = files.get(_key(batch, late=late))
    return pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read() if content else None


def read(batch: Batch, taxpayers: Collection[int] | None = None) -> pa.Table:
    """The rows in the order in which they were taken; given `taxpayers`, only theirs."""
    rows = _opened(batch, late=False)
    if rows is None:
        return pa.table({"taxpayer_id": pa.array([], pa.int64())})
    if (late := _opened(batch, late=True)) is not None:
        stale = _of_taxpayers(rows, batch.checked_again)
        rows = pa.concat_tables([rows.filter(pc.invert(stale)), late])
    return rows if taxpayers is None else rows.filter(_of_taxpayers(rows, taxpayers))


def discard(batch: Batch) -> None:
    files.remove(f"journal/{batch.pk}/")
