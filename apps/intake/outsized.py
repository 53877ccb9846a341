"""Names the incoming recoveries that are far out of line with their firm's size."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from django.utils.translation import gettext as _

from apps.core import fetching
from apps.core.columns import filled, floats, numbers
from apps.core.models import Policy
from apps.core.years import written_years
from apps.register import reader
from apps.register.models import Declaration, Taxpayer
from apps.register.outcomes import OutcomeRow
from veritas_ml.accounts import ACCOUNTS, COLUMN
from veritas_ml.arrays import Array
from veritas_ml.outliers import out_of_line
from veritas_ml.records import firm_year, size_of

MOST_NAMED = 20
SIZE_ACCOUNTS = ("total_assets", "turnover")


def _sizes(firm: Array, year: Array) -> Array:
    """Each firm's size as it last declared it for that year, in minor units. NaN if it has not."""
    declared = fetching.read(
        Declaration.objects.published().filter(**reader.of_firms(firm.tolist())),
        **dict.fromkeys(("id", "taxpayer_id", "fiscal_year", *SIZE_ACCOUNTS), pa.int64()),
    ).sort_by([("taxpayer_id", "ascending"), ("fiscal_year", "ascending"), ("id", "ascending")])
    if not len(declared):
        return np.full(len(firm), np.nan)
    keys, wanted = reader.keys_of(declared), firm_year(firm, year)
    newest = (keys.searchsorted(wanted, side="right") - 1).clip(min=0)
    accounts = np.full((len(firm), len(ACCOUNTS)), np.nan)
    for name in SIZE_ACCOUNTS:
        accounts[:, COLUMN[name]] = floats(declared[name])[newest]
    return np.where(keys[newest] == wanted, size_of(accounts), np.nan)


def outsized_notices(incoming: Mapping[int, Sequence[OutcomeRow]]) -> list[str]:
    """`incoming` has the new rows by taxpayer. They are judged together with the stored ones."""
    new = [
        (taxpayer, row)
        for taxpayer, rows in incoming.items()
        for row in rows
        if row.closed_on and row.recovery
    ]
    if not new:
        return []
    stored = reader.outcomes_in_force()
    stored = stored.filter(filled(stored["closed_on"]) & (np.abs(floats(stored["recovery"])) > 0))
    given = np.array([(pk, row.first_year, row.last_year, row.recovery) for pk, row in new]).T
    firm, first, last, recovery = (
        np.concatenate([values, numbers(stored[name])])
        for values, name in zip(
            given, ("taxpayer_id", "first_year", "last_year", "recovery"), strict=True
        )
    )
    beyond = np.flatnonzero(out_of_line(recovery / (last - first + 1), _sizes(firm, last)))
    found = sorted((new[at] for at in beyond if at < len(new)), key=lambda pair: pair[0])
    if not found:
        return []
    tins = dict(
        Taxpayer.objects.filter(pk__in=[pk for pk, _row in found[:MOST_NAMED]]).values_list(
            "pk", "tin"
        )
    )
    currency = Policy.current().currency
    named = "; ".join(
        f"{tins[pk]} ({written_years(row.years)}): {currency.written(row.recovery or 0)}"
        for pk, row in found[:MOST_NAMED]
    )
    return [
        _(
            "Recoveries far out of line with their firm’s size: %(count)d. Check their unit and "
            "decimal mark. They are stored as given, but models learn each as a high, usual one. "
            "%(named)s"
        )
        % {"count": len(found), "named": named + "; …" * (len(found) > MOST_NAMED)}
    ]
