"""Audits that an officer types in. They pass the same checks as a file's rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from django.db import transaction

from apps.core import bulk, events
from apps.core.errors import Refusal
from apps.core.models import Policy, User
from apps.intake import outcomes
from apps.intake.checks import check
from apps.intake.faults import Faults
from apps.intake.known import Known
from apps.planning.progress import follow_audits
from apps.register.models import Audit, Change


def _refuse_any(faults: Faults) -> None:
    for _, column, cause in faults:
        raise Refusal(f"{column.replace('_', ' ').capitalize()} {cause}.")


@transaction.atomic
def record_audits(given: Sequence[Mapping[str, Any]], user: User) -> None:
    faults = Faults()
    cells = {
        name: pa.array(
            [None if row[name] is None else str(row[name]) for row in given], pa.string()
        )
        for name in given[0]
    }
    rows = check("outcomes", cells, len(given), Policy.current().currency, faults)
    _refuse_any(faults)
    load = outcomes.reconcile(
        rows, np.arange(len(rows)), faults, Known.look_up(rows["tin"]), typed=True
    )
    _refuse_any(faults)
    if not len(load.records):
        raise Refusal("These figures and dates are already on record, so nothing was changed.")
    firms = load.known.id[load.owner]
    bulk.prepare_insert(Audit, load.records.append_column("taxpayer_id", pa.array(firms)))()
    Change.objects.bulk_create(Change(taxpayer_id=firm) for firm in set(firms.tolist()))
    follow_audits(taxpayer__in=firms.tolist())
    action = "record outcome" if given[0].get("closed_on") else "open audit"
    for row in load.records.append_column("tin", load.known.tins.take(load.owner)).to_pylist():
        events.record(user, action, row["tin"], "{first_year} to {last_year}".format(**row))
