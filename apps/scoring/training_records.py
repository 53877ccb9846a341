"""Keeps what a training said of each audit, and judges a model set again from that."""

from datetime import date
from typing import Any

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.register.models import Declaration
from apps.scoring.loading import models_of, under_policy
from apps.scoring.models import ModelSet
from veritas_ml import head_to_head
from veritas_ml.arrays import Array
from veritas_ml.random_draw import tickets_of
from veritas_ml.records import Audits
from veritas_ml.storage import UnreadableModelError, unpack
from veritas_ml.study import Study
from veritas_ml.timeline import Rows
from veritas_ml.training_record import TrainingRecord

IDS_IN_A_QUERY = 10_000


def record_key(model_set: ModelSet, segment: str) -> str:
    return f"training-record/{model_set.pk}/{segment}"


def load_record(model_set: ModelSet, segment: str) -> TrainingRecord | None:
    """Sets of releases 0.1.0 and 0.1.1 have none. A damaged one is treated as missing."""
    try:
        record: TrainingRecord = unpack(files.get(record_key(model_set, segment)))
    except UnreadableModelError:
        return None
    return record


def audit_keys(rows: Rows) -> Array:
    """They rest on tax numbers, since ids change when an import is withdrawn and loaded again."""
    ids, tins = rows.id.tolist(), {}
    for start in range(0, len(ids), IDS_IN_A_QUERY):
        block = Declaration.objects.filter(pk__in=ids[start : start + IDS_IN_A_QUERY])
        tins.update(dict(block.values_list("pk", "taxpayer__tin")))
    years = rows.year.tolist()
    return tickets_of(f"{tins.get(pk)} {year}" for pk, year in zip(ids, years, strict=True))


def compare_with(
    active: ModelSet, study: Study, record: TrainingRecord, rows: Rows, audits: Audits
) -> dict[str, Any] | None:
    """None if the active set has no model of this segment, or cannot be read."""
    try:
        model = models_of(active).segments.get(study.segment)
    except Refusal:  # training again is the way out of a damaged set, so it must go on
        return None
    if model is None:
        return None
    if earlier := load_record(active, study.segment):
        predictions = head_to_head.predict_with_record(model, earlier, rows, record.keys)
    else:
        # A day is added, so that no time zone makes an audit that it knew look later.
        day = (active.created_at.date() - date(1970, 1, 1)).days + 1
        predictions = head_to_head.predict_after(model, day, rows, audits)
    about = {"active_set": active.pk, "only_later_audits": earlier is None}
    return about | head_to_head.compare(study.examples, record, predictions)


def comparison_of(shown: ModelSet, active: ModelSet, segment: str) -> dict[str, Any] | None:
    """The one that was made when the later of the two was trained, if the other was then active."""
    earlier, later = sorted((shown, active), key=lambda model_set: model_set.pk)
    comparison = later.report["segments"].get(segment, {}).get("comparison")
    if comparison and comparison["active_set"] == earlier.pk:
        return dict(comparison, new_set=later.pk)
    return None


def current_report(model_set: ModelSet, segment: str, policy: Policy) -> dict[str, Any]:
    """A segment's report under the director's threshold and cut-off, where they are set.

    `ignores_policy` is true if the set has no record, so that its own still stand in the report.
    """
    report = model_set.report["segments"][segment]
    asked = {
        "threshold": policy.threshold(segment),
        "cut_off": policy.sme_cut_off if segment == "SME" else None,
    }
    overridden = [name for name, value in asked.items() if value not in (None, report[name])]
    record = load_record(model_set, segment) if overridden else None
    if record is None:
        return dict(report, overridden=[], ignores_policy=overridden)
    changed = record.report_under(under_policy(record.reading, policy))
    return dict(report | changed, overridden=overridden, ignores_policy=[])
