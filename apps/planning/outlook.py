"""The list that a brief gives, and its forecast. Plans and what-ifs are both made here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Max

from apps.core.models import Policy
from apps.planning.brief import Brief
from apps.planning.eligibility import Pool, find_pool
from apps.planning.keeping import Keeping
from apps.register.models import Batch
from apps.scoring.loading import active_set, segment_reading
from apps.scoring.models import ModelSet
from veritas_ml.cases import EVERY_OFFICE, Candidates, judge
from veritas_ml.random_draw import Draw, draw_random
from veritas_ml.recovery import Forecast, Reading
from veritas_ml.selection import Chosen, Quotas, choose


@dataclass(frozen=True)
class Outlook:
    brief: Brief  # with every default filled in
    pool: Pool
    reading: Reading
    chosen: Chosen

    @cached_property
    def cases(self) -> Candidates:
        return self.pool.candidates.take(self.chosen.position)

    @cached_property
    def forecast(self) -> Forecast:
        return self.reading.spread.forecast(self.cases.chance, self.cases.amount)

    @property
    def is_short(self) -> bool:
        """Whether capacity is left over for want of qualifying cases."""
        return self.chosen.unused >= float(self.pool.candidates.cost.max(initial=1))

    @cached_property
    def passed_over(self) -> list[int]:
        """The dismissed firms that would otherwise have been ranked onto the list, best first."""
        candidates = self.pool.candidates
        if not candidates.dismissed.any():
            return []
        qualifies, priority = judge(candidates, self.brief.strategy or "", self.reading)
        ranked = self.chosen.position[self.chosen.source == "model"]
        lowest = -np.inf if self.is_short or not len(ranked) else priority[ranked].min()
        missed = candidates.dismissed & (qualifies | self.brief.fill) & (priority >= lowest)
        missed[self.chosen.position] = False
        return list(candidates.firm[missed][np.argsort(-priority[missed], kind="stable")].tolist())

    @property
    def counts(self) -> dict[str, Any]:
        return {
            "eligible": len(self.pool.candidates),
            "qualifying": self.chosen.qualifying,
            "dismissed": int(self.pool.candidates.dismissed.sum()),
            "left_out": self.pool.left_out,
            "hours_a_year": self.pool.hours_a_year,
        }

    def figures(self) -> dict[str, object]:
        cases, forecast, following = self.cases, self.forecast, self.chosen.next_position
        sectors, counts = np.unique(cases.sector.astype(str), return_counts=True)
        return {
            "strategy": self.brief.strategy,
            "threshold": self.reading.threshold,
            "capacity": self.brief.capacity,
            "qualifying": self.chosen.qualifying,
            "selected": len(cases),
            "expected_recovery": round(forecast.expected, 2),
            "low": round(forecast.low, 2),
            "high": round(forecast.high, 2),
            "yield_per_audit": round(forecast.expected / len(cases), 2) if len(cases) else None,
            "no_change_rate": round(1 - float(cases.chance.mean()), 4) if len(cases) else None,
            "next_audit": None
            if following is None
            else round(float(self.pool.candidates.take(np.array([following])).expected[0]), 2),
            "sectors": dict(zip(sectors.tolist(), counts.tolist(), strict=True)),
        }


class Planner:
    """Reads a brief's pool once, for as many thresholds, strategies and capacities as are tried."""

    def __init__(
        self, brief: Brief, seed: int | None = None, keeping: Keeping | None = None
    ) -> None:
        self.policy, self.model_set = Policy.current(), active_set()
        reading = segment_reading(self.model_set, brief.segment, self.policy, brief.threshold)
        self.brief = replace(
            brief,
            strategy=brief.strategy or self.policy.for_segment(brief.segment, "strategy"),
            threshold=reading.threshold,
            random_share=self.policy.random_share
            if brief.random_share is None
            else brief.random_share,
            capacity=sum(brief.office_capacity.values())
            if brief.office_capacity
            else brief.capacity,
        )
        self.reading, self.seed = reading, brief.secret_seed(self.policy) if seed is None else seed
        self.keeping = keeping = keeping or Keeping()
        self.pool = find_pool(
            brief, self.model_set, self.policy, plan=keeping.plan, kept=keeping.years
        )
        candidates = self.pool.candidates
        self._kept = np.flatnonzero(np.isin(candidates.firm, list(keeping.years)))
        # The ranking passes over a firm that the head removed, as it does a dismissed one.
        removed = np.isin(candidates.firm, keeping.removed)
        self._candidates = replace(
            candidates,
            dismissed=candidates.dismissed | removed,
            referred=candidates.referred & ~removed,
        )
        self._draws: dict[float, Draw] = {}

    def _room_beside_kept(self, room: dict[int, float]) -> dict[int, float]:
        kept = self.pool.candidates.take(self._kept)
        return {
            office: max(
                0, size - kept.cost[(kept.office == office) | (office == EVERY_OFFICE)].sum()
            )
            for office, size in room.items()
        }

    def outlook(
        self,
        strategy: str | None = None,
        threshold: float | None = None,
        capacity: float | None = None,
    ) -> Outlook:
        changes: dict[str, Any] = {
            "strategy": strategy,
            "threshold": threshold,
            "capacity": capacity,
        }
        brief: Any = replace(
            self.brief, **{name: value for name, value in changes.items() if value is not None}
        )
        room = {int(office): own for office, own in brief.office_capacity.items()} or {
            EVERY_OFFICE: brief.capacity
        }
        if brief.capacity not in self._draws:
            self._draws[brief.capacity] = draw_random(
                self.pool.candidates, self._room_beside_kept(room), brief.random_share, self.seed
            )
        reading = replace(self.reading, threshold=brief.threshold)
        chosen = choose(
            self._candidates,
            strategy=brief.strategy,
            reading=reading,
            capacity=room,
            draw=self._draws[brief.capacity],
            quotas=Quotas(brief.least, brief.most),
            fill=brief.fill,
            kept=self._kept,
        )
        return Outlook(brief, self.pool, reading, chosen)


def version_of_ranking() -> object:
    """What a page that shows a list rests on. Filings are left out, or no list could be saved."""
    editions = Batch.objects.aggregate(Max("published_at"), Max("withdrawn_at"))
    return getattr(ModelSet.active(), "pk", None), Policy.current().revision, editions
