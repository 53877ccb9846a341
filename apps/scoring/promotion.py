"""Which model set may take over. It does so once it has scored the register."""

from typing import Any

from django.utils.translation import gettext as _

from apps.core.errors import Refusal
from apps.scoring.loading import active_set, models_of
from apps.scoring.models import ModelSet


def leak_warnings(model_set: ModelSet) -> list[str]:
    causes = {leak["column"]: leak["cause"] for leak in model_set.leaks}
    return [
        f"The column {column} gives the answer away: {cause}." for column, cause in causes.items()
    ]


def guessing_warnings(model_set: ModelSet) -> list[str]:
    warnings = []
    for segment in model_set.guessing_segments:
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


def promotion(model_set: ModelSet, *, accept_leaks: bool = False) -> dict[str, Any]:
    """The parameters of the scoring job that promotes it."""
    if model_set == ModelSet.active():
        raise Refusal(f"Model set {model_set.pk} is already active.")
    if model_set.leaks and not accept_leaks and model_set.activated_at is None:
        raise Refusal(
            " ".join(leak_warnings(model_set))
            + " Train again without it or, if it really is known before an audit, accept it to "
            "promote."
        )
    models_of(model_set)
    return {"model_set": model_set.pk}


def previous_set() -> ModelSet:
    earlier = ModelSet.objects.exclude(activated_at=None).filter(pk__lt=active_set().pk)
    if found := earlier.order_by("-activated_at").first():
        return found
    raise Refusal("No older model set has been active, so there is nothing to roll back to.")
