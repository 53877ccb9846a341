"""Opens stored model sets, and applies the administration's thresholds to them."""

import hashlib
from dataclasses import replace
from functools import lru_cache

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.scoring.models import ModelSet
from veritas_ml import model_set as ml
from veritas_ml.recovery import Reading
from veritas_ml.storage import UnreadableModelError, unpack

NO_MODEL = "There is no active model yet. Import declarations and closed audits, then train one."


@lru_cache(maxsize=3)
def _opened(pk: int, checksum: str) -> ml.ModelSet | str:
    """The models, or why they cannot be read. That is kept too: every filing would try again."""
    packed = files.get(ModelSet(pk=pk).file_key)
    if hashlib.sha256(packed).hexdigest() != checksum:
        return "it does not match its checksum"
    try:
        models: ml.ModelSet = unpack(packed)
    except UnreadableModelError as error:
        return str(error)
    return models


def open_models(pk: int, checksum: str) -> ml.ModelSet:
    if isinstance(opened := _opened(pk, checksum), str):
        raise Refusal(
            f"Model set {pk} cannot be used: {opened}. Promote another, train a new one, or "
            "restore a backup."
        )
    return opened


def models_of(model_set: ModelSet) -> ml.ModelSet:
    return open_models(model_set.pk, model_set.checksum)


def active_set() -> ModelSet:
    if model_set := ModelSet.active():
        return model_set
    if newest := ModelSet.objects.first():
        raise Refusal(f"No model set is active. Model set {newest.pk} is waiting to be promoted.")
    raise Refusal(NO_MODEL)


def reading_of(model: ml.SegmentModel, policy: Policy, threshold: float | None = None) -> Reading:
    return under_policy(model.reading, policy, threshold)


def under_policy(reading: Reading, policy: Policy, threshold: float | None = None) -> Reading:
    """T is the one asked for, else the director's, else the segment's median finding."""
    threshold = policy.threshold(reading.segment) if threshold is None else threshold
    cut_off = policy.sme_cut_off if reading.segment == "SME" else None
    return replace(
        reading,
        threshold=reading.threshold if threshold is None else threshold,
        cut_off=reading.cut_off if cut_off is None else cut_off,
    )


def segment_reading(
    model_set: ModelSet, segment: str, policy: Policy, threshold: float | None = None
) -> Reading:
    if model := models_of(model_set).segments.get(segment):
        return reading_of(model, policy, threshold)
    raise Refusal(model_set.report["not_scored"][segment])
