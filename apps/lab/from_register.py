"""The audited declarations as a labelled table, with the very features that training uses."""

import numpy as np

from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.scoring.history import price_index, read_history
from apps.scoring.models import ModelSet
from apps.scoring.training import options_of
from veritas_ml.comparison import Labelled
from veritas_ml.leaks import find_leaks
from veritas_ml.study import prepare, shortfall
from veritas_ml.timeline import audited_rows

INCOME_RISE = 0.15 - 1e-12


def from_register(question: str, sector: str, rule: str) -> tuple[Labelled, list[str]]:
    """The table, and notices. It leaves out the columns that the active model set leaves out."""
    policy = Policy.current()
    active = ModelSet.active()
    segment = "LT" if question == "lt" else "SME"
    register = read_history(policy).register
    audited = audited_rows(register)
    own = audited.rows.segment == segment
    if lacks := shortfall(segment, audited.rows.firm[own], audited.labels.recovery[own]):
        raise Refusal(lacks.replace("is not scored: a model", "has too few audits: the lab"))
    index = price_index(policy, register.declarations)
    labels, options = audited.labels.take(own), options_of(active.options if active else {})
    study = prepare(segment, audited.rows.take(own), labels, register.declarations, index, options)
    examples, target = study.examples, study.examples.found
    sectors = sorted(set(examples.sector.tolist()))
    if sector and sector.casefold() not in map(str.casefold, sectors):
        raise Refusal(f"No audited firm is in {sector}. The sectors are {', '.join(sectors)}.")
    kept = np.array(
        [not sector or name.casefold() == sector.casefold() for name in examples.sector]
    )
    notices = [
        f"{leak['column']} gives the answer away: {leak['cause']}."
        for leak in find_leaks(examples, study.space)
    ]
    if rule == "income":
        if question == "layer_2" or np.isnan(labels.income_rise).all():
            raise Refusal(
                "The 15% rule needs outcomes with income_before and income_after, and has no "
                "layer 2."
            )
        target, kept = labels.income_rise >= INCOME_RISE, kept & ~np.isnan(labels.income_rise)
    elif question != "sme":
        if (threshold := policy.threshold(segment)) is None:
            threshold = float(np.median(examples.recovery[target]))
        kept &= target | (question == "lt")
        target = target & (examples.recovery >= threshold)
        notices.append(f"The threshold is {threshold:,.2f}, in the newest year's money.")
    names = tuple(
        f"Sector: {name.partition('=')[2]}" if own.group == "sector" else own.label
        for name, own in study.space.features.items()
    )
    return Labelled(examples.matrix, target, examples.firm, names).take(kept), notices
