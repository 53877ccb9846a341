"""An audit list as sheets. They hold only what the plan stored, so retraining changes nothing."""

import json

import pyarrow as pa
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from apps.core import fetching, tables
from apps.core.models import Policy
from apps.planning.eligibility import LEFT_OUT
from apps.planning.models import Case, Plan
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


def _list(plan: Plan, cases: QuerySet[Case], policy: Policy) -> pa.Table:
    listed = cases.exclude(rank=None).annotate(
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


def parameters(plan: Plan, policy: Policy) -> dict[str, object]:
    brief, counts = plan.brief, plan.counts
    pairs = {
        "Status": "APPROVED" if plan.state == Plan.State.APPROVED else "DRAFT, NOT APPROVED",
        "Data": "SYNTHETIC" if policy.synthetic else "",
        "Plan": plan.pk,
        "Segment": plan.segment,
        "Quarter": plan.quarter,
        "Offices": plan.office or "All",
        "Fiscal years": ", ".join(map(str, brief["years"])) or "All that are eligible",
        "Strategy": brief["strategy"],
        "Threshold": f"{brief['threshold']:,.2f} {policy.currency_code}".strip(),
        "Capacity": f"{brief['capacity']:,.0f} {brief['unit']}",
        "Random share": f"{brief['random_share']:.1%}",
        "At least, by sector": ", ".join(
            f"{name} {count}" for name, count in brief["least"].items()
        ),
        "At most, by sector": ", ".join(f"{name} {count}" for name, count in brief["most"].items()),
        "Model set": plan.model_set_id,
        "Eligible taxpayers": f"{counts['eligible']:,}",
        "Qualifying taxpayers": f"{counts['qualifying']:,}",
        **{
            f"Left out: {label}": f"{counts['left_out'][rule]:,}"
            for rule, label in LEFT_OUT.items()
        },
        "Expected recovery": f"{plan.expected:,.2f}",
        "90% interval": f"{plan.low:,.2f} to {plan.high:,.2f}",
        "About the forecast": (
            "It was learned from audited firms, and is less sure of firms unlike them."
        ),
        "Drafted": f"{plan.created_at:%Y-%m-%d} by {plan.created_by or 'the command line'}",
        "Approved": f"{plan.decided_at:%Y-%m-%d} by {plan.decided_by}"
        if plan.state == Plan.State.APPROVED
        else "",
    }
    return {name: value for name, value in pairs.items() if value != ""}


def sheets(
    plan: Plan, cases: QuerySet[Case], policy: Policy, *, whole: bool = True
) -> dict[str, pa.Table]:
    """Without `whole`, the cases are one office's part, and the other offices' totals stay out."""
    title = "Audit list" if plan.state == Plan.State.APPROVED else "Audit list (DRAFT)"
    shown = {
        name: value
        for name, value in parameters(plan, policy).items()
        if whole or not name.startswith(("Eligible", "Qualifying", "Left out", "Expected", "90%"))
    }
    return {title: _list(plan, cases, policy), "Parameters": tables.facts(shown)}
