"""Which model set may take over. It does so once it has scored the register."""

from typing import Any

from apps.core.errors import Refusal
from apps.scoring.loading import active_set, models_of
from apps.scoring.models import ModelSet


def leak_warnings(model_set: ModelSet) -> list[str]:
    causes = {leak["column"]: leak["cause"] for leak in model_set.leaks}
    return [
        f"The column {column} gives the answer away: {cause}." for column, cause in causes.items()
    ]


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
