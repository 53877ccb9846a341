"""Checks filings as an import checks rows, and sets them against the register."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from apps.core.models import Policy
from apps.core.prepared import Lookup
from apps.intake import declarations
from apps.intake.checks import check
from apps.intake.faults import Faults
from apps.intake.known import STORED_COLUMNS, Known, stored_taxpayers
from apps.intake.load import Load
from apps.portal.parsing import cells_of
from apps.register import reader
from apps.register.models import Audit, Declaration
from veritas_ml.arrays import Array

FIXED = ("segment", "office")  # what a key cannot change on a known taxpayer
_TAXPAYERS = Lookup(stored_taxpayers(), "tin", **STORED_COLUMNS)
_DECLARATIONS = Lookup(Declaration.objects.published(), "taxpayer_id", **reader.DECLARATION_COLUMNS)
_AUDITS = Lookup(Audit.objects.published(), "taxpayer_id", **reader.AUDIT_COLUMNS)


@dataclass(frozen=True)
class Comparison:
    faults: Faults
    origin: Array  # the position in the request of each filing that passed the checks
    load: Load
    verdicts: declarations.Verdicts
    stored: pa.Table  # the taxpayers' declarations, in version order
    audits: pa.Table


def compare(filings: Sequence[Any], policy: Policy) -> Comparison:
    faults, origin = Faults(), np.arange(len(filings))
    rows = check("declarations", cells_of(filings, faults), len(filings), policy.currency, faults)
    if faults:
        origin = np.setdiff1d(origin, faults.rows)
        rows = rows.take(origin)
    known = Known.look_up(rows["tin"], _TAXPAYERS.table(rows["tin"].to_pylist()))
    known.check_zeros(origin, faults, remedy="send it with them")
    firms = known.id[known.visible].tolist()
    stored = reader.in_version_order(_DECLARATIONS.table(firms))
    load, verdicts = declarations.reconcile(rows, origin, faults, known, stored, FIXED)
    audits = reader.with_replacements(_AUDITS.table(firms))
    return Comparison(faults, origin, load, verdicts, stored, audits)
