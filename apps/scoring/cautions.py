"""What every page that rests on a model set must say about it."""

from django.utils.translation import gettext as _

from apps.register.models import Batch
from apps.scoring.models import ModelSet


def withdrawn_lessons(model_set: ModelSet) -> list[str]:
    """A sentence if it learned from imports that have since been withdrawn."""
    withdrawn = Batch.objects.filter(
        misled_models=True,
        published_at__lt=model_set.created_at,
        withdrawn_at__gt=model_set.created_at,
    )
    if not (numbers := sorted(withdrawn.values_list("pk", flat=True))):
        return []
    return [
        _(
            "Model set %(set)d learned from data that has since been withdrawn (import "
            "%(imports)s). An analyst should train again before anyone relies on its ranking."
        )
        % {"set": model_set.pk, "imports": ", ".join(map(str, numbers))}
    ]


def cautions(model_set: ModelSet | None, *segments: str) -> list[str]:
    if model_set is None:
        return []
    guessing = [
        _(
            "For %(segment)s, model set %(set)d cannot be told from guessing at which audits find "
            "something. Its chances mean nothing, so its ranking rests on the likely amount alone."
        )
        % {"segment": segment, "set": model_set.pk}
        for segment in segments
        if segment in model_set.report["segments"] and model_set.is_guessing(segment)
    ]
    return guessing + withdrawn_lessons(model_set)
