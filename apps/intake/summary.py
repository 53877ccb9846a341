"""What an analyst reconciles before loading: totals, and a few names."""

from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from apps.core.money import Currency
from apps.intake import fields

SAMPLE = 5


def totals(rows: pa.Table, given: set[str], currency: Currency) -> dict[str, Any]:
    """Each amount's exact sum and count of empty cells."""
    return {
        name: {
            "total": str(
                Decimal(pc.sum(rows[name].cast(pa.decimal128(38, 0)), min_count=0).as_py()).scaleb(
                    -currency.decimals
                )
            ),
            "empty": rows[name].null_count,
        }
        for name in rows.column_names
        if name in fields.AMOUNTS and (name in given or rows[name].null_count < len(rows))
    }


def some_names(rows: pa.Table) -> list[str]:
    """Those with accents or other scripts first, since they show whether the encoding is right."""
    if "name" not in rows.column_names:
        return []
    names = pc.unique(rows["name"].slice(0, 50_000)).drop_null()
    return list(names.take(pc.sort_indices(pc.string_is_ascii(names))[:SAMPLE]).to_pylist())
