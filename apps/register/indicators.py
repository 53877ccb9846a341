"""An administration's own indicators. They are stored as JSON, in which equal means equal text."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from apps.register.models import Batch, FiledIndicator
from veritas_ml.arrays import Array

CELLS_AT_ONCE = 1_000_000
_NO_INDICATORS = pa.table({})


def as_table(stored: list[str]) -> pa.Table:
    """A column for each indicator, by name, from the stored JSON."""
    if all(text == "{}" for text in stored):
        return _NO_INDICATORS
    options = pyarrow.json.ReadOptions(block_size=1 << 24, use_threads=len(stored) > 1000)
    table = pyarrow.json.read_json(pa.BufferReader("\n".join(stored).encode()), options)
    names = sorted(table.column_names)
    return pa.table([table[name].cast(pa.float64(), safe=False) for name in names], names)


def _texts(names: Sequence[str], values: Array) -> pa.Array:
    row, column = np.nonzero(~np.isnan(values))
    labels = pa.array([f'"{name}"' for name in names]).take(column)
    pairs = pc.binary_join_element_wise(
        labels, pa.array(values[row, column]).cast(pa.string()), ":"
    )
    by_row = pa.ListArray.from_arrays(np.searchsorted(row, np.arange(len(values) + 1)), pairs)
    return pc.binary_join_element_wise("{", pc.binary_join(by_row, ","), "}", "")


def as_text(columns: Mapping[str, Array], rows: int) -> pa.Array:
    """Each row's text to store, from a column for each indicator. NaN is not given."""
    if not (names := sorted(columns)):
        return pa.array(["{}"] * rows, pa.string())
    step = max(1, CELLS_AT_ONCE // len(names))
    blocks = (
        np.column_stack([columns[name][start : start + step] for name in names])
        for start in range(0, max(rows, 1), step)
    )
    return pa.concat_arrays([_texts(names, values) for values in blocks])


def known_names() -> frozenset[str]:
    """Those that a loaded import or a filing has used."""
    imported = Batch.objects.filter(state=Batch.State.PUBLISHED).values_list(
        "indicators", flat=True
    )
    return frozenset(FiledIndicator.objects.values_list("name", flat=True)).union(*imported)
