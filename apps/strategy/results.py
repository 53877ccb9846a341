"""How the audits turned out: against forecast, by who picked them, and for all taxpayers."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.core import fetching
from apps.core.columns import filled, floats, numbers, texts, whole
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.planning.models import Case, Plan
from apps.register import reader
from apps.register.models import Audit, Source, Taxpayer
from apps.scoring.loading import segment_reading
from veritas_ml import population
from veritas_ml.arrays import Array

PLANS_SHOWN = 12
FEWEST_RANDOM_CASES = 10


def against_forecast(segment: str, policy: Policy) -> list[dict[str, Any]]:
    """Each approved plan's closed cases, beside the forecast for those same cases."""
    plans = Plan.objects.filter(
        segment=segment, state=Plan.State.APPROVED, cases__state=Case.State.CLOSED
    )
    plans = (
        plans.distinct()
        .select_related("office", "model_set")
        .defer("model_set__report")
        .order_by("-quarter", "-pk")[:PLANS_SHOWN]
    )
    closed = defaultdict(list)
    for plan_id, *figures in Case.objects.filter(
        plan__in=[plan.pk for plan in plans], state=Case.State.CLOSED
    ).values_list("plan", "chance", "amount", "recovery"):
        closed[plan_id].append(figures)
    rows = []
    for plan in reversed(list(plans)):
        chance, amount, recovery = np.array(closed[plan.pk], dtype=float).T
        try:
            forecast = segment_reading(plan.model_set, segment, policy).spread.forecast(
                chance, amount
            )
        except Refusal:  # its model set is damaged; the other plans can still be shown
            continue
        actual = float(np.maximum(recovery, 0).sum() / policy.currency.scale)
        rows.append(
            {
                "plan": plan,
                "closed": len(chance),
                "forecast": forecast,
                "actual": actual,
                "inside": forecast.low <= actual <= forecast.high,
            }
        )
    return rows


def by_source(segment: str, policy: Policy) -> list[dict[str, Any]]:
    """Every closed audit that has a source. Rows of one firm that closed together are one audit."""
    firms = Taxpayer.objects.published().filter(
        segment=segment, pk__in=Audit.objects.values("taxpayer")
    )
    audits = reader.audits_as_of(*reader.audit_stamp())
    own = pc.is_in(audits["taxpayer_id"], whole(fetching.read(firms, id=pa.int64())["id"]))
    audits = audits.filter(filled(audits["closed_on"]) & numbers(own))
    audits = audits.group_by(["taxpayer_id", "closed_on", "source"], use_threads=False).aggregate(
        [("recovery", "sum")]
    )
    rows = []
    for source, label in Source.choices:
        recovery = (
            floats(audits["recovery_sum"])[texts(audits["source"]) == source]
            / policy.currency.scale
        )
        if len(recovery):
            alike = np.ones(len(recovery))
            rows.append(
                {
                    "label": label,
                    "audits": len(recovery),
                    "hit_rate": population.rate(recovery > 0, alike),
                    "mean": float(np.maximum(recovery, 0).mean()),
                    "money": population.money(recovery, alike),
                }
            )
    return rows


def _random_sample(segment: str) -> tuple[int, Array, Array]:
    """How many cases approved plans drew, and the closed ones' recoveries and weights."""
    drawn = Case.objects.filter(
        plan__segment=segment, plan__state=Plan.State.APPROVED, inclusion__isnull=False
    ).exclude(rank=None)
    fields = ("pk", "carried_from", "plan", "plan__office", "state", "recovery", "inclusion")
    cases = list(drawn.order_by("pk").values_list(*fields, named=True))
    first: dict[int, Any] = {}  # a carried case belongs to the draw that first listed it
    for case in cases:
        first[case.pk] = first.get(case.carried_from, case)
    sizes = Counter(case.plan for case in cases if first[case.pk] is case)
    closed = [
        (
            case.recovery,
            case.inclusion,
            sizes[first[case.pk].plan],
            first[case.pk].plan__office or 0,
        )
        for case in cases
        if case.state == Case.State.CLOSED
    ]
    recovery, *draws = np.array(closed, dtype=float).reshape(-1, 4).T
    return (
        sum(case.state != Case.State.CARRIED for case in cases),
        recovery,
        population.pooled_weights(*draws),
    )


def under_reporting(segment: str, policy: Policy) -> dict[str, Any]:
    """From approved plans' random cases, which alone have known chances of being drawn."""
    drawn, minor, weight = _random_sample(segment)
    recovery = minor / policy.currency.scale
    about = {
        "drawn": drawn,
        "closed": len(recovery),
        "findings": int(np.sum(recovery > 0)),
        "needed": population.FEWEST_FINDINGS_FOR_MONEY,
    }
    if len(recovery) < FEWEST_RANDOM_CASES:
        return about | {"fewest": FEWEST_RANDOM_CASES}
    money = population.money(recovery, weight)
    newest = Plan.objects.filter(
        segment=segment, office=None, counts__carried_from__isnull=True
    ).first()
    eligible = newest.counts["eligible"] if newest else None
    return about | {
        "rate": population.rate(recovery > 0, weight),
        "money": money,
        "eligible": eligible,
        "total": population.Estimate(*(eligible * own for own in money))
        if money and eligible
        else None,
    }
