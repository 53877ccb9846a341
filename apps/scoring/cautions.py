"""What every page that rests on a model set must say about it."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from apps.core.models import Segment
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


def guessing_warnings(model_set: ModelSet, segments: Sequence[str] = Segment.values) -> list[str]:
    warnings = []
    for segment in filter(model_set.is_guessing, segments):
        report = model_set.report["segments"][segment]
        if report.get("guessing"):
            warning = _(
                "The %(segment)s model cannot be told from guessing at which audits find "
                "something. So it flags and nudges nobody, every declaration's chance is the base "
                "rate of %(rate)s, and lists rest on the likely amount alone. Train again when "
                "more audits have closed."
            ) % {"segment": segment, "rate": f"{report['base_rate']:.0%}"}
        else:
            warning = _(
                "The %(segment)s model cannot be told from guessing at which audits find "
                "something. An earlier release trained it, so it still gives chances and flags, "
                "but they mean nothing. Train a new set."
            ) % {"segment": segment}
        warnings.append(warning)
    return warnings


def cautions(model_set: ModelSet | None, *segments: str) -> list[str]:
    if model_set is None:
        return []
    return guessing_warnings(model_set, segments) + withdrawn_lessons(model_set)
