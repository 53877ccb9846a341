"""The part of the register that models learn from."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import numbers, texts, whole
from apps.core.models import Policy
from apps.register import model_inputs, reader
from apps.register.models import Taxpayer
from veritas_ml.accounts import SEGMENTS
from veritas_ml.arrays import Array
from veritas_ml.prices import PriceIndex, entered_index, estimated_index
from veritas_ml.records import Declarations, Register
from veritas_ml.timeline import Rows, current_rows

SAMPLED_FIRMS = 15_000


@dataclass(frozen=True)
class History:
    """Every audited firm, and an even sample of all firms for peers, prices and drift.

    Firms are numbered in the order of their tax numbers, so a model does not depend on the
    order in which they were loaded.
    """

    register: Register
    sampled: Array  # by firm
    office: Array  # by firm

    def population(self) -> Rows:
        rows = current_rows(self.register)
        return rows.take(self.sampled[rows.firm] & rows.covered)


def _renumbered(table: pa.Table, ids: pa.Array) -> pa.Table:
    firm = pc.index_in(table["taxpayer_id"], ids).cast(pa.int64())
    table = table.set_column(table.column_names.index("taxpayer_id"), "taxpayer_id", firm)
    # An import may have been published between our queries.
    return table.filter(firm.is_valid())


def read_history(policy: Policy, sample: int = SAMPLED_FIRMS, *, audited: bool = True) -> History:
    published = Taxpayer.objects.published()
    taxpayers = reader.taxpayer_table(published, "tin", "segment", "office").sort_by("tin")
    ids, sampled = whole(taxpayers["id"]), np.zeros(len(taxpayers), dtype=bool)
    for segment in SEGMENTS:
        own = np.flatnonzero(texts(taxpayers["segment"]) == segment)
        sampled[own[:: max(1, -(-len(own) // sample))]] = True

    audits = _renumbered(reader.audit_table(), ids)
    audits = audits.sort_by(
        [("taxpayer_id", "ascending"), ("first_year", "ascending"), ("closed_on", "ascending")]
    )
    wanted = sampled.copy()
    wanted[numbers(audits["taxpayer_id"])] |= audited
    firms = np.sort(numbers(ids)[wanted])
    blocks = np.array_split(firms, 1 + len(firms) // reader.MOST_LISTED_FIRMS)
    tables = [reader.declaration_table(**reader.of_firms(block.tolist())) for block in blocks]
    declarations = _renumbered(pa.concat_tables(tables), ids).sort_by("taxpayer_id")
    return History(
        model_inputs.as_register(declarations, audits, policy),
        sampled,
        texts(taxpayers["office"]),
    )


def entered_prices(policy: Policy) -> PriceIndex | None:
    levels = {int(year): level for year, level in policy.price_levels.items()}
    return entered_index(levels) if levels else None


def price_index(policy: Policy, declarations: Declarations) -> PriceIndex:
    return entered_prices(policy) or estimated_index(declarations)
