"""Fills a quarter's capacity with kept, random, referred and ranked cases, in that order."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from veritas_ml.arrays import Array, Columns, map_distinct, smallest
from veritas_ml.cases import EVERY_OFFICE, Candidates, judge
from veritas_ml.minimums import ROUNDING, Contenders, attainable, cases_for_minimums
from veritas_ml.random_draw import Draw
from veritas_ml.recovery import Reading

FIRST_BLOCK = 256


@dataclass(frozen=True)
class Quotas:
    """Limits on the number of cases in a sector. They steer the ranked cases only."""

    least: Mapping[str, int] = field(default_factory=dict)
    most: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Chosen(Columns):
    """The list, highest priority first."""

    position: Array
    source: Array
    inclusion: Array
    below_threshold: Array
    qualifying: int
    next_position: int | None  # the case that one more audit would go to
    unused: float  # capacity that no case filled
    too_long: int  # qualifying cases left out only for being longer than their office's hours left


class _List:
    """The cases taken so far, and the room that is left.

    Offices and sectors are numbered from 1. Office 0 stands for all that have no capacity, and
    sector 0 for all that have no quota.
    """

    def __init__(
        self, candidates: Candidates, priority: Array, capacity: Mapping[int, float], quotas: Quotas
    ) -> None:
        self.cost, self.priority = candidates.cost, priority
        if EVERY_OFFICE in capacity:
            self.office = np.ones(len(candidates), dtype=np.int64)
            self.room = np.array([0, capacity[EVERY_OFFICE]], dtype=float)
        else:
            offices = sorted(capacity)
            known = np.isin(candidates.office, offices)
            self.office = np.where(known, np.searchsorted(offices, candidates.office) + 1, 0)
            self.room = np.array([0, *(capacity[office] for office in offices)], dtype=float)
        sectors = {name: at for at, name in enumerate({**quotas.least, **quotas.most}, 1)}
        self.sector = (
            map_distinct(lambda name: sectors.get(name, 0), candidates.sector, np.int64)
            if sectors
            else np.zeros(len(candidates), dtype=np.int64)
        )
        self.least = np.array([0, *(quotas.least.get(name, 0) for name in sectors)])
        self.most = np.array([np.inf, *(quotas.most.get(name, np.inf) for name in sectors)])
        self.in_sector = np.zeros(len(self.least), dtype=np.int64)
        self.taken = np.zeros(len(candidates), dtype=bool)
        self.sources: dict[int, str] = {}

    def add(self, positions: Array, source: str) -> None:
        """Put these cases on the list, whether or not they fit."""
        positions = np.unique(positions[~self.taken[positions]])
        np.subtract.at(self.room, self.office[positions], self.cost[positions])
        np.add.at(self.in_sector, self.sector[positions], 1)
        self.taken[positions] = True
        self.sources.update(dict.fromkeys(positions.tolist(), source))

    def _still_possible(self, positions: Array, limits: Array) -> Array:
        """Those of these cases that fit on their own, in sectors that are under their limits."""
        positions = positions[self.cost[positions] <= self.room[self.office[positions]] + ROUNDING]
        under_limit = (self.in_sector < limits)[self.sector[positions]]
        return np.asarray(positions[under_limit & ~self.taken[positions]])

    def _fitting(self, positions: Array, limits: Array) -> Array:
        """Walk these cases in order. One that does not fit is skipped, and the next is tried."""
        room, places, fitting = self.room.tolist(), (limits - self.in_sector).tolist(), []
        columns = (positions, self.cost[positions], self.office[positions], self.sector[positions])
        for position, cost, office, sector in zip(*(c.tolist() for c in columns), strict=True):
            if places[sector] > 0 and cost <= room[office] + ROUNDING:
                room[office] -= cost
                places[sector] -= 1
                fitting.append(position)
        return np.array(fitting, dtype=np.int64)

    def take_best(self, tiers: Sequence[Array], source: str, limits: Array | None = None) -> None:
        """Take every case that fits, the best first, until its sector has `limits` cases.

        Cases are sorted a block at a time, because most lists are full after the first block.
        """
        limits = np.full(len(self.most), np.inf) if limits is None else limits
        for tier in tiers:
            positions, block = np.flatnonzero(tier & ~self.taken), FIRST_BLOCK
            while len(positions):
                best = smallest(-self.priority[positions], block)
                self.add(self._fitting(positions[best], limits), source)
                if self.room.max() <= 0:
                    return
                positions = self._still_possible(np.delete(positions, best), limits)
                block *= 8

    def _trial(self) -> "_List":
        """A copy on which cases can be taken without changing this list."""
        trial = copy(self)
        trial.room, trial.in_sector = self.room.copy(), self.in_sector.copy()
        trial.taken, trial.sources = self.taken.copy(), {}
        return trial

    def meet_minimums(self, tiers: Sequence[Array]) -> None:
        """Take each sector's best cases, unless that would cost another sector its minimum."""
        trial = self._trial()
        trial.take_best(tiers, "model", self.least)
        if np.any(trial.in_sector < self.least):
            possible = [self._still_possible(np.flatnonzero(tier), self.least) for tier in tiers]
            positions = np.concatenate(
                [tier[np.argsort(-self.priority[tier], kind="stable")] for tier in possible]
            )
            cases = Contenders(self.cost, self.office, self.sector).take(positions)
            missing = np.maximum(self.least - self.in_sector, 0)
            if np.any(trial.in_sector - self.in_sector < attainable(cases, missing)):
                self.add(positions[cases_for_minimums(cases, self.room, missing)], "model")
        self.take_best(tiers, "model", self.least)

    def count_too_long(self, cases: Array) -> int:
        """Of these cases, those whose office has hours left, but too few for them."""
        has_room = (self.room > ROUNDING)[self.office]
        under_maximum = (self.in_sector < self.most)[self.sector]
        return int(np.sum(cases & ~self.taken & has_room & under_maximum))


def choose(
    candidates: Candidates,
    *,
    strategy: str,
    reading: Reading,
    capacity: Mapping[int, float],
    draw: Draw,
    quotas: Quotas | None = None,
    fill: bool = False,
    kept: Array | None = None,
) -> Chosen:
    """`capacity` is by office, or under EVERY_OFFICE. `fill` goes on below the threshold.

    `kept` holds the positions of candidates that are on the list already. They stay on it, and
    use capacity and count for quotas before any other case.
    """
    quotas = quotas or Quotas()
    qualifies, priority = judge(candidates, strategy, reading)
    chosen = _List(candidates, priority, capacity, quotas)
    in_reach = chosen.office > 0
    open_to_model = in_reach & ~candidates.dismissed
    tiers = [open_to_model & qualifies] + [open_to_model & ~qualifies] * fill

    if kept is not None:
        chosen.add(np.asarray(kept, dtype=np.int64), "kept")
    chosen.add(draw.position, "random")
    chosen.take_best([candidates.referred & in_reach], "officer")
    if quotas.least:
        chosen.meet_minimums(tiers)
    chosen.take_best(tiers, "model", chosen.most)

    position = np.flatnonzero(chosen.taken)
    position = position[np.argsort(-priority[position], kind="stable")]
    source = np.array([chosen.sources[at] for at in position.tolist()], dtype=object)
    inclusion = np.full(len(candidates), np.nan)
    inclusion[draw.position] = draw.inclusion
    left = open_to_model & ~chosen.taken
    waiting = np.flatnonzero(left & qualifies if np.any(left & qualifies) else left)
    return Chosen(
        position=position,
        source=source,
        inclusion=np.where(source == "random", inclusion[position], np.nan),
        below_threshold=(source == "model") & ~qualifies[position],
        qualifying=int(np.sum(open_to_model & qualifies)),
        next_position=int(waiting[np.argmax(priority[waiting])]) if len(waiting) else None,
        unused=float(np.maximum(chosen.room, 0).sum()),
        too_long=chosen.count_too_long(open_to_model & qualifies),
    )
