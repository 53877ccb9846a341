"""Turns an outlook into a stored draft, with each case's figures and reasons."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction

from apps.core import bulk, events
from apps.core.columns import floats, numbers, whole
from apps.core.models import Policy, User
from apps.planning.eligibility import Pool
from apps.planning.models import Case, Decision, Plan, expiry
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
    referrals = dict(
        Decision.objects.filter(standing=True, kind=Decision.Kind.REFERRAL).values_list(
            "taxpayer", "reason"
        )
    )

    years = [own.tolist() for own in np.split(year, ends[:-1])]
    columns = {
        "taxpayer_id": cases.firm.tolist(),
        "name": owners["name"].to_pylist(),
        "office_name": owners["office"].fill_null("").to_pylist(),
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
        "note": [referrals.get(firm, "") for firm in cases.firm.tolist()],
    }
    if explained:
        found = reasons.explain(
            models_of(model_set), reasons.rows_of(cases.firm, main_year, policy), brief=True
        )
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
        for at, fields in enumerate(described)
    ]


def store_cases(plan: Plan, cases: list[dict[str, Any]]) -> None:
    usual = {"state": Case.State.PLANNED.value, "reserved": False, "below_threshold": False}
    rows = [usual | own | {"plan_id": plan.pk, "years": json.dumps(own["years"])} for own in cases]
    bulk.prepare_insert(Case, pa.Table.from_pylist(rows))()


def draft(planner: Planner, user: User | None) -> tuple[Plan, Outlook]:
    """A draft reserves nothing."""
    outlook = planner.outlook()
    brief, cases = outlook.brief, listed_cases(planner, outlook)
    with transaction.atomic():
        plan = Plan.objects.create(
            segment=brief.segment,
            quarter=brief.quarter,
            office_id=brief.office,
            brief=asdict(brief),
            seed=planner.seed,
            model_set=planner.model_set,
            counts=outlook.counts,
            created_by=user,
            **outlook.forecast._asdict(),
        )
        store_cases(plan, cases)
        events.record(user, "draft", plan, f"{plan.title}: {len(cases)} cases")
    return plan, outlook
