"""An audit list as sheets. The list holds only what the plan stored, whatever is retrained."""

import json
from collections.abc import Iterable

import pyarrow as pa
from django.db.models import F, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from apps.core import fetching, tables
from apps.core.models import Office, Policy
from apps.planning.eligibility import LEFT_OUT
from apps.planning.models import Case, CaseSet, Plan
from apps.planning.totals import totals_of_plan
from apps.register.models import Source
from apps.scoring.cautions import cautions
from apps.scoring.exports import STORED_TYPES, public_columns


def mark_of(plan: Plan, policy: Policy) -> str:
    marks = {
        "DRAFT, NOT APPROVED": plan.state != Plan.State.APPROVED,
        "SYNTHETIC DATA": policy.synthetic,
    }
    return " - ".join(mark for mark, applies in marks.items() if applies)


def file_name(plan: Plan) -> str:
    ending = "" if plan.state == Plan.State.APPROVED else "-DRAFT"
    return f"audit-list-{plan.segment}-{plan.quarter}-plan-{plan.pk}{ending}"


def _list(plan: Plan, cases: CaseSet, policy: Policy) -> pa.Table:
    listed = cases.listed().annotate(
        tin=F("taxpayer__tin"), segment=F("plan__segment"), year_list=Cast("years", TextField())
    )
    stored = fetching.read(
        listed,
        rank=pa.int64(),
        **dict.fromkeys(
            ("source", "tin", "name", "office_name", "year_list", "reasons"), pa.string()
        ),
        expires_on=pa.date32(),
        below_threshold=pa.bool_(),
        inclusion=pa.float64(),
        **STORED_TYPES,
    ).sort_by("rank")
    fields = {name: stored[name] for name in stored.column_names} | {
        "model_set": pa.repeat(plan.model_set_id, len(stored))
    }
    years = ["; ".join(map(str, json.loads(own))) for own in stored["year_list"].to_pylist()]
    return pa.table(
        {
            **{name: stored[name] for name in ("rank", "source", "tin", "name")},
            "office": stored["office_name"],
            "years": pa.array(years, pa.string()),
            "expires_on": stored["expires_on"],
            **public_columns(fields, policy.currency),
            "reasons": stored["reasons"],
            "below_threshold": stored["below_threshold"],
            "inclusion_probability": stored["inclusion"],
            "plan_status": pa.repeat(
                "approved" if plan.state == Plan.State.APPROVED else "draft", len(stored)
            ),
        }
    )


def _for_reading(listed: pa.Table, cases: CaseSet, policy: Policy) -> pa.Table:
    """The list under headings that people can read, with who has each case and how it stands."""
    live = cases.listed().order_by("rank")
    fields = ("assignee__full_name", "assignee__username", "note", "state", "dropped_because")
    rows = list(live.values_list(*fields, named=True))

    def texts(values: Iterable[object]) -> pa.Array:
        return pa.array([str(value or "") for value in values], pa.string())

    money = f" ({policy.currency_code})" if policy.currency_code else ""
    return pa.table(
        {
            _("Rank"): listed["rank"],
            _("Firm"): listed["name"],
            _("Tax number"): listed["tin"],
            _("Office"): listed["office"],
            _("Sector"): listed["sector"],
            _("Years"): listed["years"],
            _("First year expires"): listed["expires_on"],
            _("Chance of a finding"): listed["p_noncompliant"],
            _("Expected recovery") + money: listed["expected_recovery"],
            _("Below the threshold"): texts(
                _("Yes") * below for below in listed["below_threshold"].to_pylist()
            ),
            _("Picked by"): texts(Source(source).label for source in listed["source"].to_pylist()),
            _("Officer’s reason"): texts(row.note for row in rows),
            _("Controller"): texts(
                row.assignee__full_name or row.assignee__username for row in rows
            ),
            _("Status"): texts(Case.State(row.state).label for row in rows),
            _("Why it was dropped"): texts(row.dropped_because for row in rows),
            _("What moved its score"): listed["reasons"],
        }
    )


def _offices(plan: Plan) -> str:
    capacities = plan.brief["office_capacity"]
    offices = Office.objects.filter(pk__in=capacities)
    listed = (f"{office} {capacities[str(office.pk)]:,.0f}" for office in offices)
    return str(plan.office or "; ".join(listed) or "All")


def _of_the_whole_plan(plan: Plan, policy: Policy) -> dict[str, object]:
    """What an office that sees only its part of a national plan is not told."""
    brief, counts, totals = plan.brief, plan.counts, totals_of_plan(plan, plan.cases.all())
    return {
        "Offices": _offices(plan),
        "Capacity": f"{brief['capacity']:,.0f} {brief['unit']}",
        "Hours used": f"{totals.all.hours:,.0f}",
        "At least, by sector": ", ".join(f"{name} {n}" for name, n in brief["least"].items()),
        "At most, by sector": ", ".join(f"{name} {n}" for name, n in brief["most"].items()),
        "Limits passed": " ".join(totals.passed),
        "Eligible taxpayers": f"{counts['eligible']:,}",
        "Qualifying taxpayers": f"{counts['qualifying']:,}",
        **{
            f"Left out: {label}": f"{counts['left_out'][rule]:,}"
            for rule, label in LEFT_OUT.items()
        },
        "Expected recovery": f"{plan.expected:,.2f}",
        "90% interval": f"{plan.low:,.2f} to {plan.high:,.2f}",
    }


def parameters(plan: Plan, policy: Policy, part_of: Office | None) -> dict[str, object]:
    brief, is_approved = plan.brief, plan.state == Plan.State.APPROVED
    pairs = {
        "Status": "APPROVED" if is_approved else "DRAFT, NOT APPROVED",
        "Data": "SYNTHETIC" if policy.synthetic else "",
        "Plan": plan.pk,
        "Segment": plan.segment,
        "Quarter": plan.quarter,
        "Fiscal years": ", ".join(map(str, brief["years"])) or "All that are eligible",
        "Strategy": brief["strategy"],
        "Threshold": f"{brief['threshold']:,.2f} {policy.currency_code}".strip(),
        "Random share": f"{brief['random_share']:.1%}",
        "Model set": plan.model_set_id,
        **({"Offices": part_of} if part_of else _of_the_whole_plan(plan, policy)),
        "About the forecast": (
            "It was learned from audited firms, and is less sure of firms unlike them."
        ),
        "About the model": " ".join(cautions(plan.model_set, plan.segment)),
        "Drafted": f"{plan.created_at:%Y-%m-%d} by {plan.created_by or 'the command line'}",
        "Approved": f"{plan.decided_at:%Y-%m-%d} by {plan.decided_by}" if is_approved else "",
    }
    return {name: value for name, value in pairs.items() if value != ""}


def sheets(
    plan: Plan, cases: CaseSet, policy: Policy, *, part_of: Office | None = None
) -> dict[str, pa.Table]:
    """With `part_of`, the cases are that office's part, and the other offices' totals stay out."""
    draft, listed = " (DRAFT)" * (plan.state != Plan.State.APPROVED), _list(plan, cases, policy)
    return {
        f"Audit list{draft}": listed,
        "Parameters": tables.facts(parameters(plan, policy, part_of)),
        _("For reading") + draft: _for_reading(listed, cases, policy),
    }
