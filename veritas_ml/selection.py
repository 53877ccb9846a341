"""Fills a quarter's capacity with random, referred and ranked cases, in that order."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from veritas_ml.arrays import Array, Columns, smallest
from veritas_ml.cases import EVERY_OFFICE, Candidates, judge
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


class _List:
    """The cases taken so far, and the room that is left."""

    def __init__(self, candidates: Candidates, capacity: Mapping[int, float]) -> None:
        self.candidates = candidates
        self.room = dict(capacity)
        self.taken = np.zeros(len(candidates), dtype=bool)
        self.sources: dict[int, str] = {}
        self.in_sector: dict[str, int] = {}

    def take(
        self,
        blocks: Iterable[Array],
        source: str,
        most: Mapping[str, int] | None = None,
        *,
        must_fit: bool = True,
    ) -> None:
        """Take cases in order. An office is full at its first case that does not fit."""
        everywhere, limits = EVERY_OFFICE in self.room, most or {}
        with_room = {office for office, room in self.room.items() if room > 0 or not must_fit}
        candidates = self.candidates
        for own_block in blocks:
            block = own_block[~self.taken[own_block]]
            columns = (
                block,
                candidates.office[block],
                candidates.sector[block],
                candidates.cost[block],
            )
            for position, own, sector, cost in zip(*(c.tolist() for c in columns), strict=True):
                office, count = EVERY_OFFICE if everywhere else own, self.in_sector.get(sector, 0)
                if office not in with_room or count >= limits.get(sector, count + 1):
                    continue
                if must_fit and cost > self.room[office] + 1e-9:
                    with_room.discard(office)
                    continue
                self.room[office] -= cost
                self.in_sector[sector] = count + 1
                self.sources[position] = source
                self.taken[position] = True
            if not with_room:
                return


def choose(
    candidates: Candidates,
    *,
    strategy: str,
    reading: Reading,
    capacity: Mapping[int, float],
    draw: Draw,
    quotas: Quotas | None = None,
    fill: bool = False,
) -> Chosen:
    """`capacity` is by office, or under EVERY_OFFICE. `fill` goes on below the threshold."""
    quotas = quotas or Quotas()
    qualifies, priority = judge(candidates, strategy, reading)
    in_reach = np.isin(candidates.office, list(capacity)) | (EVERY_OFFICE in capacity)
    open_to_model = in_reach & ~candidates.dismissed

    def in_order(*tiers: Array) -> Iterator[Array]:
        """Blocks of positions, the best first. Most lists never need the second."""
        for rows in tiers:
            positions, done = np.flatnonzero(rows), 0
            while done < len(positions):
                yield positions[smallest(-priority[positions], 8 * done + FIRST_BLOCK)[done:]]
                done = 8 * done + FIRST_BLOCK

    chosen = _List(candidates, capacity)
    chosen.take([draw.position], "random", must_fit=False)
    chosen.take(in_order(candidates.referred & in_reach), "officer")
    tiers = [open_to_model & qualifies] + [open_to_model & ~qualifies] * fill
    if quotas.least:
        short = np.isin(candidates.sector, list(quotas.least))
        chosen.take(in_order(*(rows & short for rows in tiers)), "model", quotas.least)
    chosen.take(in_order(*tiers), "model", quotas.most)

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
        inclusion=inclusion[position],
        below_threshold=(source == "model") & ~qualifies[position],
        qualifying=int(np.sum(open_to_model & qualifies)),
        next_position=int(waiting[np.argmax(priority[waiting])]) if len(waiting) else None,
        unused=float(sum(max(room, 0) for room in chosen.room.values())),
    )
