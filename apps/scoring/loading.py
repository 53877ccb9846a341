"""Opens stored model sets, and applies the administration's thresholds to them."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
from django.db import DatabaseError, connection

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.scoring.models import ModelSet
from veritas_ml import model_set as ml
from veritas_ml.recovery import Reading
from veritas_ml.storage import UnreadableModelError, unpack

NO_MODEL = "There is no active model yet. Import declarations and closed audits, then train one."


@lru_cache(maxsize=3)
def open_models(pk: int, checksum: str) -> ml.ModelSet:
    packed = files.get(ModelSet(pk=pk).file_key)
    try:
        if hashlib.sha256(packed).hexdigest() != checksum:
            raise UnreadableModelError("it does not match its checksum")
        models: ml.ModelSet = unpack(packed)
    except UnreadableModelError as error:
        raise Refusal(
            f"Model set {pk} cannot be used: {error}. Promote another, train a new one, or "
            "restore a backup."
        ) from None
    return models


def models_of(model_set: ModelSet) -> ml.ModelSet:
    return open_models(model_set.pk, model_set.checksum)


def active_set() -> ModelSet:
    if model_set := ModelSet.active():
        return model_set
    if newest := ModelSet.objects.first():
        raise Refusal(f"No model set is active. Model set {newest.pk} is waiting to be promoted.")
    raise Refusal(NO_MODEL)


def reading_of(model: ml.SegmentModel, policy: Policy, threshold: float | None = None) -> Reading:
    """T is the one asked for, else the director's, else the segment's median finding."""
    reading = model.reading
    if (
        threshold is None
        and (minor := policy.for_segment(reading.segment, "threshold")) is not None
    ):
        threshold = minor / policy.currency.scale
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


def warm_up() -> None:
    """Load XGBoost and the active models, which the first filing would otherwise wait for."""
    with suppress(Refusal, DatabaseError):
        for model in models_of(active_set()).segments.values():
            for member in model.members.values():
                member.margin(np.ones((1, len(model.space.names)), dtype=np.float32))
    connection.close()
