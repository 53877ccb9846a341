"""What closed cases brought in, beside what was expected of the years that were audited."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from apps.planning.models import Case, CaseAudit, CaseSet


class ClosedCase(NamedTuple):
    plan: int
    chance: float
    expected: float  # of the years that its audit covered
    recovery: int  # in minor units; a refund is negative


@dataclass(frozen=True)
class Recovered:
    """In minor units. Python adds them up, since SQLite's sum overflows."""

    findings: int
    refunds: int  # as a positive amount

    @classmethod
    def of(cls, cases: list[ClosedCase]) -> "Recovered":
        amounts = [case.recovery for case in cases]
        return cls(sum(max(each, 0) for each in amounts), sum(max(-each, 0) for each in amounts))

    @property
    def net(self) -> int:
        return self.findings - self.refunds


def closed_cases(cases: CaseSet) -> dict[int, ClosedCase]:
    """By each case's id."""
    closed = cases.listed().filter(state=Case.State.CLOSED)
    recovery, audited = defaultdict[int, int](int), defaultdict[int, set[int]](set)
    links = CaseAudit.objects.filter(case__in=closed.values("pk"))
    for case, amount, years in links.values_list("case", "audit__recovery", "audit__years"):
        recovery[case] += amount or 0
        audited[case].update(years)
    found = {}
    for pk, plan, chance, years, by_year in closed.values_list(
        "pk", "plan", "chance", "years", "expected_by_year"
    ):
        parts = (part for year, part in zip(years, by_year, strict=True) if year in audited[pk])
        found[pk] = ClosedCase(plan, chance, sum(parts), recovery[pk])
    return found
