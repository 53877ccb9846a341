"""A list's cases, hours and money by office and by sector, and each limit that it passes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, Sum
from django.utils.translation import gettext as _

from apps.core.models import Office
from apps.planning.brief import Brief
from apps.planning.eligibility import HOURS_A_YEAR
from apps.planning.models import CaseSet, Plan

if TYPE_CHECKING:
    from apps.planning.outlook import Outlook


@dataclass
class Total:
    name: str = ""
    cases: int = 0
    hours: float = 0
    expected: float = 0
    capacity: float | None = None  # in the brief's unit
    least: int | None = None
    most: int | None = None

    def used(self, unit: str) -> float:
        return round(self.hours, 6) if unit == "hours" else self.cases


@dataclass(frozen=True)
class Totals:
    unit: str
    hours_a_year: float
    all: Total
    by_office: list[Total]
    by_sector: list[Total]

    @property
    def passed(self) -> list[str]:
        """Random, referred and added cases are never held back, so they can pass a limit."""
        over = {
            "cases": _("%(name)s has %(used)s cases, over its capacity of %(limit)s."),
            "hours": _("%(name)s takes %(used)s hours, over its capacity of %(limit)s."),
        }
        said = [
            over[self.unit]
            % {"name": total.name, "used": f"{used:,.0f}", "limit": f"{total.capacity:,.0f}"}
            for total in (self.all, *self.by_office)
            if total.capacity is not None and (used := total.used(self.unit)) > total.capacity
        ]
        for total in self.by_sector:
            if total.most is not None and total.cases > total.most:
                said.append(
                    _("%(name)s has %(cases)d cases, over its most of %(most)d.") % vars(total)
                )
            if total.least is not None and total.cases < total.least:
                said.append(
                    _("%(name)s is short of its quota, with %(cases)d of %(least)d.") % vars(total)
                )
        return said


def _totals(
    rows: Iterable[tuple[str, str, int, int, float]],
    hours_a_year: float,
    unit: str,
    limits: Brief | None,
) -> Totals:
    """A row is an office's name, a sector, and some cases' count, years and expected recovery."""
    everything = Total(_("The list"))
    offices, sectors = defaultdict[str, Total](Total), defaultdict[str, Total](Total)
    for office, sector, count, years, expected in rows:
        for total in (everything, offices[office], sectors[sector]):
            total.cases += count
            total.hours += years * hours_a_year
            total.expected += expected
    if limits:
        everything.capacity = limits.capacity
        if limits.office_capacity:
            for pk, name in Office.objects.values_list("pk", "name"):
                if str(pk) in limits.office_capacity or name in offices:
                    offices[name].capacity = limits.office_capacity.get(str(pk), 0)
        for sector in limits.least.keys() | limits.most.keys():
            sectors[sector].least, sectors[sector].most = (
                limits.least.get(sector),
                limits.most.get(sector),
            )
    for name, total in (*offices.items(), *sectors.items()):
        total.name = name or _("No office")
    by_office, by_sector = ([group[name] for name in sorted(group)] for group in (offices, sectors))
    return Totals(unit, hours_a_year, everything, by_office, by_sector)


def totals_of_outlook(outlook: "Outlook") -> Totals:
    cases, names = outlook.cases, dict(Office.objects.values_list("pk", "name"))
    rows = zip(
        (names.get(pk, "") for pk in cases.office.tolist()),
        cases.sector.tolist(),
        [1] * len(cases),
        outlook.pool.year_count[outlook.chosen.position].tolist(),
        cases.expected.tolist(),
        strict=True,
    )
    return _totals(rows, outlook.pool.hours_a_year, outlook.brief.unit, outlook.brief)


def totals_of_plan(plan: Plan, cases: CaseSet, *, whole: bool = True) -> Totals:
    """Without `whole`, the cases are one office's part, to which the plan's limits do not apply."""
    brief = Brief(**plan.brief)
    alike = cases.listed().order_by().values_list("office__name", "sector", "years")
    rows = (
        (office or "", sector, count, count * len(years), expected)
        for office, sector, years, count, expected in alike.annotate(Count("pk"), Sum("expected"))
    )
    hours_a_year = plan.counts.get("hours_a_year", HOURS_A_YEAR[plan.segment])
    return _totals(rows, hours_a_year, brief.unit, brief if whole else None)
