"""Draws a list's random cases, each with a known chance."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, Columns, smallest
from veritas_ml.cases import EVERY_OFFICE, Candidates

WEIGHT_RANGE = 10.0  # a firm's chance of a random audit is within this factor of the median firm's


@dataclass(frozen=True)
class Draw(Columns):
    position: Array
    inclusion: Array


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
    """Pareto sampling in each office, on numbers fixed by the seed and the tax number."""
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
