"""Fills a quarter's capacity with random, referred and ranked cases, in that order."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from veritas_ml.arrays import Array, Columns, smallest
from veritas_ml.cases import Cases, judge
from veritas_ml.recovery import Reading

EVERY_OFFICE = -1
FIRST_BLOCK = 256
WEIGHT_RANGE = 10.0  # a firm's chance of a random audit is within this factor of the median firm's


@dataclass(frozen=True)
class Candidates(Cases):
    """Eligible taxpayers, sorted by tax number, which therefore breaks every tie."""

    ticket: Array  # for the random draw: `tickets_of` the tax numbers
    office: Array
    sector: Array
    cost: Array  # what a case takes from the capacity: 1, or its hours
    referred: Array
    dismissed: Array  # passed over by the ranking, yet still open to the random draw


@dataclass(frozen=True)
class Draw(Columns):
    position: Array
    inclusion: Array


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


def tickets_of(names: Iterable[str]) -> Array:
    """A 64-bit hash of each name."""
    digests = [hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names]
    return np.frombuffer(b"".join(digests), dtype="<u8")


def _lot(seed: int, tickets: Array) -> Array:
    """A number in (0, 1) for each ticket, the same whoever else is in the draw."""
    mixed = tickets
    for key in tickets_of([f"{seed} a", f"{seed} b"]):  # two rounds of SplitMix64's mixing
        mixed = mixed ^ key
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            mixed = (mixed ^ (mixed >> shift)) * np.uint64(factor)
    return ((mixed >> 12) + 0.5) / 2**52


def inclusion_chances(size: Array, expected_count: float) -> Array:
    """Chances that rise with the square root of size, capped at one, and add up to the count."""
    typical = np.nanmedian(size) if not np.isnan(size).all() else 1.0
    weight = np.sqrt(np.nan_to_num(size / typical, nan=1.0)).clip(1 / WEIGHT_RANGE, WEIGHT_RANGE)
    certain = np.zeros(len(size), dtype=bool)
    while not certain.all():
        chance = weight * (expected_count - certain.sum()) / weight[~certain].sum()
        if not np.any(chance[~certain] >= 1):
            return np.where(certain, 1.0, chance)
        certain |= chance >= 1
    return np.ones(len(size))


def _pool(candidates: Candidates, office: int) -> Array:
    return np.flatnonzero((candidates.office == office) | (office == EVERY_OFFICE))


def draw_random(
    candidates: Candidates, capacity: Mapping[int, float], share: float, seed: int
) -> Draw:
    """Pareto sampling within each office's capacity, on numbers fixed by the seed and tax
    number."""
    positions, chances = [np.zeros(0, dtype=np.int64)], [np.zeros(0)]
    for office, room in sorted(capacity.items()):
        pool = _pool(candidates, office)
        if not len(pool) or not share or not room:
            continue
        size, cost = candidates.size[pool], candidates.cost[pool]
        wanted = round(share * room / np.average(cost, weights=inclusion_chances(size, 0.5)), 9)
        # A small office's share is a fraction of a case. Rounding it by lot keeps every chance
        # above zero; a single pool just rounds.
        if office == EVERY_OFFICE:
            count = wanted = int(wanted + 0.5)
        else:
            count = int(wanted + _lot(seed, tickets_of([f"office {office}"]))[0])
        if not count:
            continue
        chance, lot = inclusion_chances(size, wanted), _lot(seed, candidates.ticket[pool])
        drawn = smallest(lot / (1 - lot) * (1 - chance) / chance, count)
        positions.append(pool[drawn])
        chances.append(chance[drawn])
    return Draw(np.concatenate(positions), np.concatenate(chances))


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
