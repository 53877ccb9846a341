"""Puts work on the demo's desks: last quarter's plan with its results, and this quarter's."""

from datetime import date, timedelta

from apps.core.models import Role, User
from apps.demo.economy import Economy
from apps.planning import editing, workflow
from apps.planning.brief import Brief
from apps.planning.drafting import Draft
from apps.planning.models import Plan
from apps.planning.outlook import Planner
from apps.planning.progress import record_audit
from apps.planning.quarters import Quarter
from apps.register.outcomes import OutcomeRow
from apps.scoring.loading import active_set, models_of


def _approved(brief: Brief, staff: dict[str, User]) -> Plan:
    plan = Draft(Planner(brief)).save(staff[Role.HEAD])
    workflow.submit(plan, staff[Role.HEAD])
    workflow.approve(plan, staff[Role.DIRECTOR])
    editing.assign(plan, plan.cases.all(), [staff[Role.CONTROLLER]], staff[Role.HEAD])
    return plan


def furnish(economy: Economy, staff: dict[str, User], today: date) -> None:
    if "SME" not in models_of(active_set()).segments:
        return
    quarter, capacity = Quarter.of(today), min(max(len(economy.firms) // 70, 4), 60)
    years = economy.years[1:].tolist()  # the oldest may have expired since last quarter
    past = _approved(
        Brief("SME", str(quarter.plus(-1)), capacity, years=years, random_share=0.3, fill=True),
        staff,
    )
    position = {tin: at for at, tin in enumerate(economy.firms.tin)}
    opened, closed = past.period.start, past.period.end - timedelta(days=10)
    for case in past.cases.select_related("taxpayer"):
        recovery = economy.recovery[position[case.taxpayer.tin]]
        rows = [
            OutcomeRow(year, year, opened, closed, int(recovery[year - economy.years[0]]))
            for year in case.years
        ]
        record_audit(case, None, rows, staff[Role.HEAD])
    _approved(Brief("SME", str(quarter), capacity // 2, fill=True), staff)
