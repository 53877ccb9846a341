"""How the audits turned out: against forecast, by who picked them, and for all taxpayers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from django.db.models import Exists, OuterRef, QuerySet

from apps.core import fetching
from apps.core.access import is_national, restrict
from apps.core.columns import floats, texts
from apps.core.errors import Refusal
from apps.core.models import Policy, User
from apps.planning.models import Case, Plan
from apps.planning.recoveries import Recovered, closed_cases
from apps.planning.visibility import cases_of, plans_of
from apps.register.models import Audit, Source
from apps.scoring.loading import segment_reading
from veritas_ml import population
from veritas_ml.arrays import Array

FEWEST_RANDOM_CASES = 10


def plans_with_results(user: User, segment: str) -> QuerySet[Plan]:
    closed = cases_of(user).filter(plan=OuterRef("pk"), state=Case.State.CLOSED)
    plans = plans_of(user).filter(Exists(closed), segment=segment, state=Plan.State.APPROVED)
    return plans.select_related("office", "model_set").defer("model_set__report")


def against_forecast(user: User, plans: Sequence[Plan], policy: Policy) -> list[dict[str, Any]]:
    """Each plan's closed cases, beside the forecast for the years that their audits covered."""
    closed = defaultdict(list)
    for case in closed_cases(cases_of(user).filter(plan__in=plans)).values():
        closed[case.plan].append(case)
    rows = []
    for plan in plans:
        cases, recovered = closed[plan.pk], Recovered.of(closed[plan.pk])
        chance, expected = (
            np.array([(case.chance, case.expected) for case in cases]).reshape(-1, 2).T
        )
        try:
            spread = segment_reading(plan.model_set, plan.segment, policy).spread
        except Refusal:  # its model set is damaged; the other plans can still be shown
            continue
        forecast = spread.forecast(chance, expected / np.maximum(chance, 1e-300))
        actual = recovered.findings / policy.currency.scale
        rows.append(
            {
                "plan": plan,
                "closed": len(cases),
                "forecast": forecast,
                "actual": actual,
                "refunds": recovered.refunds / policy.currency.scale,
                "inside": forecast.low <= actual <= forecast.high,
            }
        )
    return rows


def by_source(user: User, segment: str, policy: Policy) -> list[dict[str, Any]]:
    """Every closed audit that has a source, in the segment and office that it opened in."""
    closed = restrict(Audit.objects.filter(segment=segment).exclude(closed_on=None), user, "office")
    audits = fetching.read(closed.exclude(source=""), source=pa.string(), recovery=pa.int64())
    recoveries, sources = (
        floats(audits["recovery"]) / policy.currency.scale,
        texts(audits["source"]),
    )
    rows = []
    for source, label in Source.choices:
        if len(recovery := recoveries[sources == source]):
            alike = np.ones(len(recovery))
            rows.append(
                {
                    "label": label,
                    "audits": len(recovery),
                    "hit_rate": population.rate(recovery > 0, alike),
                    "mean": float(np.maximum(recovery, 0).mean()),
                    "refunds": int(np.sum(recovery < 0)),
                    "money": population.money(recovery, alike),
                }
            )
    return rows


def _random_sample(user: User, segment: str) -> tuple[int, Array, Array]:
    """How many cases approved plans drew, and the closed ones' recoveries and weights."""
    drawn = (
        cases_of(user)
        .listed()
        .filter(plan__segment=segment, plan__state=Plan.State.APPROVED, inclusion__isnull=False)
    )
    fields = ("pk", "carried_from", "plan", "plan__office", "inclusion")
    cases = list(drawn.order_by("pk").values_list(*fields, named=True))
    first: dict[int, Any] = {}  # a carried case belongs to the draw that first listed it
    for case in cases:
        first[case.pk] = first.get(case.carried_from, case)
    sizes = Counter(case.plan for case in cases if first[case.pk] is case)
    closed = closed_cases(drawn)
    sample = [
        (
            closed[case.pk].recovery,
            case.inclusion,
            sizes[first[case.pk].plan],
            first[case.pk].plan__office or 0,
        )
        for case in cases
        if case.pk in closed
    ]
    recovery, *draws = np.array(sample, dtype=float).reshape(-1, 4).T
    return sizes.total(), recovery, population.pooled_weights(*draws)


def _eligible_firms(user: User, segment: str) -> int | None:
    """As the newest approved plan counted them, of those drawn from all firms and all years."""
    plans = Plan.objects.filter(
        segment=segment,
        state=Plan.State.APPROVED,
        office=None if is_national(user) else user.office_id,
        carried_from=None,
    )
    of_all_years = (
        counts["eligible"]
        for brief, counts in plans.values_list("brief", "counts").iterator()
        if not brief["years"]
    )
    return next(of_all_years, None)


def under_reporting(user: User, segment: str, policy: Policy) -> dict[str, Any]:
    """From approved plans' random cases, which alone have known chances of being drawn."""
    drawn, minor, weight = _random_sample(user, segment)
    recovery = minor / policy.currency.scale
    about = {
        "drawn": drawn,
        "closed": len(recovery),
        "findings": int(np.sum(recovery > 0)),
        "needed": population.FEWEST_FINDINGS_FOR_MONEY,
    }
    if len(recovery) < FEWEST_RANDOM_CASES:
        return about | {"fewest": FEWEST_RANDOM_CASES}
    money, eligible = population.money(recovery, weight), _eligible_firms(user, segment)
    return about | {
        "rate": population.rate(recovery > 0, weight),
        "money": money,
        "eligible": eligible,
        "total": population.Estimate(*(eligible * bound for bound in money))
        if money and eligible
        else None,
    }
