"""Turns an outlook into a stored draft, with each case's figures and reasons."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.utils import timezone

from apps.core import bulk, events
from apps.core.columns import floats, numbers, whole
from apps.core.locks import Lock, holding
from apps.core.models import Office, Policy, User
from apps.planning.eligibility import Pool
from apps.planning.models import Case, Contribution, Decision, Plan, expiry
from apps.planning.outlook import Outlook, Planner
from apps.register import reader
from apps.register.models import Taxpayer
from apps.scoring import reasons
from apps.scoring.loading import models_of
from apps.scoring.models import ModelSet
from veritas_ml.arrays import matches
from veritas_ml.cases import Candidates
from veritas_ml.recovery import Reading


def describe_cases(
    cases: Candidates,
    pool: Pool,
    reading: Reading,
    model_set: ModelSet,
    policy: Policy,
    *,
    explained: bool = True,
) -> list[dict[str, Any]]:
    """The fields of each Case. Its reasons are those of its year with the most money at stake."""
    if not len(cases):
        return []
    owner, row = matches(numbers(pool.years["taxpayer_id"]), cases.firm)
    own_years = pool.years.take(row)
    year = numbers(own_years["fiscal_year"]).astype(np.int64)
    at_stake = floats(own_years["chance"]) * floats(own_years["amount"])
    ends = np.cumsum(np.bincount(owner))
    main = own_years.take(np.lexsort((at_stake, owner))[ends - 1])
    main_year = numbers(main["fiscal_year"])
    listed = Taxpayer.objects.filter(**reader.of_firms(cases.firm.tolist(), "pk"))
    owners = reader.taxpayer_table(listed, "name", "office")
    owners = owners.take(pc.index_in(cases.firm, whole(owners["id"])))
    offices = dict(Office.objects.values_list("name", "pk"))
    standing = Decision.objects.filter(standing=True, kind=Decision.Kind.REFERRAL)
    referrals = {firm: rest for firm, *rest in standing.values_list("taxpayer", "pk", "reason")}
    referral, note = zip(
        *(referrals.get(pk, (None, "")) for pk in cases.firm.tolist()), strict=True
    )

    years = [own.tolist() for own in np.split(year, ends[:-1])]
    columns = {
        "taxpayer_id": cases.firm.tolist(),
        "name": owners["name"].to_pylist(),
        "office_name": owners["office"].fill_null("").to_pylist(),
        "office_id": list(map(offices.get, owners["office"].to_pylist())),
        "years": years,
        "expires_on": [expiry(own[0], policy.expiry_years) for own in years],
        "size": pa.array(cases.size, from_pandas=True).to_pylist(),
        **{
            name: getattr(cases, name).tolist()
            for name in ("sector", "chance", "amount", "expected", "dual_chance", "revenue_at_risk")
        },
        "above_threshold": reading.above_threshold(cases.chance, cases.amount).tolist(),
        "flagged": reading.flagged(cases.chance, cases.amount).tolist(),
        "anomaly": main["anomaly"].to_pylist(),
        "unfamiliar": main["unfamiliar"].to_pylist(),
        "note": note,
        "referral_id": referral,
        "expected_by_year": [part.tolist() for part in np.split(at_stake, ends[:-1])],
    }
    if explained:
        models = models_of(model_set)
        rows = reasons.rows_of(cases.firm, main_year, policy, models)
        found = reasons.explain(models, rows, brief=True)
        columns["reasons"] = [
            f"{own_year}: {' '.join(reasons.sentences(own))}"
            for own_year, own in zip(main_year, found, strict=True)
        ]
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def listed_cases(
    planner: Planner, outlook: Outlook, most: int | None = None, *, explained: bool = True
) -> list[dict[str, Any]]:
    chosen = outlook.chosen.take(slice(most))
    described = describe_cases(
        outlook.cases.take(slice(most)),
        outlook.pool,
        outlook.reading,
        planner.model_set,
        planner.policy,
        explained=explained,
    )
    inclusion = pa.array(chosen.inclusion, from_pandas=True).to_pylist()
    return [
        fields
        | {
            "rank": at + 1,
            "source": chosen.source[at],
            "inclusion": inclusion[at],
            "below_threshold": bool(chosen.below_threshold[at]),
        }
        | planner.keeping.marks.get(fields["taxpayer_id"], {})
        for at, fields in enumerate(described)
    ]


def store_cases(plan: Plan, cases: list[dict[str, Any]]) -> None:
    usual = {
        "plan_id": plan.pk,
        "state": Case.State.PLANNED.value,
        "dropped_because": "",
        **dict.fromkeys(("reserved", "below_threshold", "added"), False),
        **dict.fromkeys(("assignee_id", "carried_from_id")),
    }
    rows = [
        usual | case | {name: json.dumps(case[name]) for name in ("years", "expected_by_year")}
        for case in cases
    ]
    bulk.prepare_insert(Case, pa.Table.from_pylist(rows))()


def record_work(user: User | None, action: str, plan: Plan, detail: str = "") -> None:
    """Log a change to a plan before its approval, which its maker can then never give."""
    if user:
        Contribution.objects.get_or_create(plan=plan, user=user)
    events.record(user, action, plan, detail)


class Draft:
    """A list that is worked out, and ready to be stored. Working it out may take seconds."""

    def __init__(self, planner: Planner) -> None:
        self.drafted_at = timezone.now()
        self.planner, self.outlook = planner, planner.outlook()
        self.cases = listed_cases(planner, self.outlook)

    def plan_fields(self) -> dict[str, Any]:
        brief = self.outlook.brief
        return {
            "segment": brief.segment,
            "quarter": brief.quarter,
            "office_id": brief.office,
            "brief": asdict(brief),
            "drafted_at": self.drafted_at,
            "seed": self.planner.seed,
            "model_set_id": self.planner.model_set.pk,
            "counts": self.outlook.counts | {"passed_over": self.outlook.passed_over[:500]},
            **self.outlook.forecast._asdict(),
        }

    @holding(Lock.DESKS)
    def save(self, user: User | None) -> Plan:
        """A new draft reserves nothing."""
        plan = Plan.objects.create(**self.plan_fields(), created_by=user)
        store_cases(plan, self.cases)
        record_work(user, "draft", plan, f"{plan.title}: {len(self.cases)} cases")
        return plan
