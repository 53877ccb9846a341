"""Puts work on the demo's desks: last quarter's plan with its results, and this quarter's."""

from datetime import date, timedelta

from apps.core.models import Role, User
from apps.demo.economy import Economy
from apps.demo.files import CENTS
from apps.intake.direct import record_audits
from apps.planning import editing, workflow
from apps.planning.brief import Brief
from apps.planning.drafting import draft
from apps.planning.models import Plan
from apps.planning.outlook import Planner
from apps.planning.quarters import Quarter
from apps.scoring.loading import active_set, models_of


def _approved(brief: Brief, staff: dict[str, User]) -> Plan:
    plan, _ = draft(Planner(brief), staff[Role.HEAD])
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
    outcomes = [
        {
            "tin": case.taxpayer.tin,
            "fiscal_year": year,
            "opened_on": past.period.start,
            "closed_on": past.period.end - timedelta(days=10),
            "recovery": CENTS.exact(
                int(economy.recovery[position[case.taxpayer.tin], year - economy.years[0]])
            ),
        }
        for case in past.cases.select_related("taxpayer")
        for year in case.years
    ]
    record_audits(outcomes, staff[Role.HEAD])
    _approved(Brief("SME", str(quarter), capacity // 2, fill=True), staff)
