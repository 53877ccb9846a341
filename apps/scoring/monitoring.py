"""Drift: how today's newest declarations differ from the newest at a model set's training."""

import json
from typing import Any

import numpy as np
from django.db.models import Max
from django.utils import timezone

from apps.core import files
from apps.core.models import Chunk, Event, Policy
from apps.scoring.history import read_history
from apps.scoring.loading import models_of, reading_of
from apps.scoring.models import ModelSet
from apps.scoring.training_records import current_report
from veritas_ml.drift import DRIFTED, latest_years

SHOWN = 8


def kept_drift(model_set: ModelSet) -> dict[str, Any]:
    """It takes a second on a large register, so filings renew it only by the hour."""
    changes = Event.objects.filter(action__in=["import", "withdraw import", "change setting"])
    stamp = changes.aggregate(last=Max("pk"))["last"]
    folder = f"drift/{model_set.pk}/"
    key = f"{folder}{stamp}/{timezone.now():%Y%m%d%H}"
    if not (kept := Chunk.objects.filter(key=key).first()):
        report = json.dumps(drift(model_set)).encode()
        kept = Chunk.objects.get_or_create(key=key, position=0, defaults={"data": report})[0]
        files.remove(folder, keeping=(key,))
    return dict(json.loads(bytes(kept.data)))


def drift(model_set: ModelSet) -> dict[str, Any]:
    policy = Policy.current()
    population = read_history(policy, sample=4_000, audited=False).population()
    report = {}
    for model, own in models_of(model_set).covering(population):
        rows = population.take(own[latest_years(population.year[own])])
        space, scores = model.space, model.score(rows)
        # Audit history lengthens with time by itself; that is no change in what firms declare.
        index = np.where(
            space.in_group("history"), 0, model.reference.stability(space.matrix(rows))
        )
        labels = [feature.label for feature in space.features.values()]
        reading = reading_of(model, policy)
        trained = current_report(model_set, reading.segment, policy)
        at_training = trained["selection_rates"]["all"]
        # An SME's flag rests on the cut-off, and an LT's on the threshold.
        if ("cut_off" if reading.segment == "SME" else "threshold") in trained["ignores_policy"]:
            at_training = at_training | {"flagged": None}
        report[reading.segment] = {
            "declarations": len(rows),
            "years": sorted(set(rows.year.tolist())),
            "drifted": int(np.sum(index > DRIFTED)),
            "flagged": float(reading.flagged(scores.chance, scores.amount).mean()),
            "unfamiliar": float(scores.unfamiliar.mean()),
            "at_training": at_training,
            "features": [
                {
                    "name": space.names[at],
                    "label": labels[at],
                    "index": float(index[at]),
                    "drifted": bool(index[at] > DRIFTED),
                }
                for at in np.argsort(-index, kind="stable")[:SHOWN]
            ],
        }
    return report
