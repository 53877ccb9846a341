"""Meets sector minimums when taking the best cases first would use the hours that they need.

With 100 hours and one case wanted in each of two sectors, the first sector's best case, of 80
hours, leaves no room for the second's, of 40. So short cases are reserved for the minimums first.
Each is then exchanged for a better case of its sector, if the hours allow.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, Columns

ROUNDING = 1e-9  # hours are floats, so a case that fits exactly may seem a hair too long
MOST_SEARCH_NODES = 200  # unlike a time limit, this gives the same list on every machine


@dataclass(frozen=True)
class Contenders(Columns):
    """Cases that could count towards a minimum, the best first. Each would fit on its own."""

    cost: Array
    office: Array  # a position in `room`
    sector: Array  # a position in `missing`


def _shortest_first(cases: Contenders, room: Array, wanted: Array) -> list[int]:
    left, still_wanted, reserved = room.tolist(), wanted.tolist(), []
    order = np.argsort(cases.cost, kind="stable")
    columns = (order, cases.cost[order], cases.office[order], cases.sector[order])
    for case, cost, office, sector in zip(*(column.tolist() for column in columns), strict=True):
        if still_wanted[sector] and cost <= left[office] + ROUNDING:
            left[office] -= cost
            still_wanted[sector] -= 1
            reserved.append(case)
    return reserved


def _rank_within(group: Array, order_by: Array) -> Array:
    """Each row's place in its group, from 0. Ties keep their order."""
    order = np.lexsort((order_by, group))
    rank = np.empty(len(group), dtype=np.int64)
    rank[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return rank


def _by_search(cases: Contenders, room: Array, wanted: Array, worth: Array) -> list[int]:
    """An integer programme picks the sectors of the greatest total `worth` that fit together.

    Cases of one office, sector and length are of one kind. The unknowns are how many of each kind
    to reserve and then, for each sector, whether it gets all the cases that it wants.
    """
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint, milp

    # Of an office's cases in a sector, only the shortest few can ever be needed.
    rank = _rank_within(cases.office * len(wanted) + cases.sector, cases.cost)
    useful = np.flatnonzero(rank < wanted[cases.sector])
    traits = np.column_stack([cases.cost, cases.office, cases.sector])[useful]
    _, first, kind, available = np.unique(
        traits, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    kinds, kind, column = cases.take(useful[first]), kind.ravel(), np.arange(len(first))
    unknowns = len(kinds) + len(wanted)
    hours = sparse.csr_matrix((kinds.cost, (kinds.office, column)), (len(room), unknowns))
    counts = sparse.csr_matrix(
        (np.ones(len(kinds)), (kinds.sector, column)), (len(wanted), len(kinds))
    )
    solution = milp(
        np.concatenate([np.zeros(len(kinds)), -worth]),
        integrality=np.ones(unknowns),
        bounds=Bounds(0, np.concatenate([available, np.ones(len(wanted))])),
        constraints=[
            LinearConstraint(hours, ub=np.maximum(room, 0)),
            LinearConstraint(sparse.hstack([counts, sparse.diags(-1.0 * wanted)]), 0, 0),
        ],
        options={"node_limit": MOST_SEARCH_NODES},
    ).x
    if solution is None:
        return []
    return list(useful[_rank_within(kind, useful) < np.round(solution[kind])].tolist())


def _exchanged(cases: Contenders, room: Array, reserved: list[int]) -> list[int]:
    """From the best case down, each takes the place of a reserved one of its sector if it fits."""
    cost, office, sector = cases.cost.tolist(), cases.office.tolist(), cases.sector.tolist()
    left = (room - np.bincount(cases.office[reserved], cases.cost[reserved], len(room))).tolist()
    # The reserved cases that may yet give way, by sector and then office, with the longest last.
    waiting: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for case in sorted(reserved, key=lambda case: (cost[case], case)):
        waiting[sector[case]].setdefault(office[case], []).append(case)
    settled: list[int] = []
    for case in range(len(cases)):
        if len(settled) == len(reserved):
            break
        if not (by_office := waiting[sector[case]]):
            continue
        here = by_office.get(office[case], [])
        if cost[case] > left[office[case]] + (cost[here[-1]] if here else 0) + ROUNDING:
            continue
        rivals = here or max(by_office.values(), key=lambda rivals: rivals[-1])
        replaced = case if case in here else rivals[-1]
        rivals.remove(replaced)
        if not rivals:
            del by_office[office[replaced]]
        left[office[replaced]] += cost[replaced]
        left[office[case]] -= cost[case]
        settled.append(case)
    return settled


def attainable(cases: Contenders, missing: Array) -> Array:
    """A sector with fewer cases than its minimum can only get those that it has."""
    return np.asarray(np.minimum(missing, np.bincount(cases.sector, minlength=len(missing))))


def cases_for_minimums(cases: Contenders, room: Array, missing: Array) -> Array:
    """Positions of cases that fit in `room`, and give as many sectors as can be what they miss."""
    wanted = attainable(cases, missing)
    # One minimum that is met in full outweighs all the sectors that have too few cases for theirs.
    worth = np.where(wanted == missing, len(missing) + 1.0, 1.0) * (wanted > 0)

    def worth_of(reserved: list[int]) -> float:
        return float(worth @ (np.bincount(cases.sector[reserved], minlength=len(wanted)) == wanted))

    reserved = _shortest_first(cases, room, wanted)
    if worth_of(reserved) < worth.sum():
        reserved = max(_by_search(cases, room, wanted, worth), reserved, key=worth_of)
    return np.array(_exchanged(cases, room, reserved), dtype=np.int64)
