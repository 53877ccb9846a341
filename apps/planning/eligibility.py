"""Who can be audited in a quarter, and for which years, with a count of all that is left out."""

from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.utils.translation import gettext_lazy as _

from apps.core import fetching
from apps.core.columns import among, day_number, days, filled, floats, numbers, texts, whole
from apps.core.models import Policy
from apps.planning.brief import Brief
from apps.planning.models import Case, Decision
from apps.planning.quarters import Quarter
from apps.register import reader
from apps.register.models import Taxpayer
from apps.scoring.ledger import Ledger, ledger_of
from apps.scoring.models import ModelSet, Sheet
from veritas_ml.arrays import Array, expand, matches, run_ends
from veritas_ml.cases import Candidates, Cases, merge_years
from veritas_ml.records import firm_year

LEFT_OUT = {
    "expired": _("declarations of expired years"),
    "audited": _("declarations of years already audited"),
    "inactive": _("inactive firms"),
    "exempt": _("exempt firms"),
    "under_audit": _("firms under audit"),
    "in_live_plan": _("firms in another live plan"),
    "recent_no_change": _("firms recently audited with no change"),
}
HOURS_A_YEAR = {"SME": 40.0, "LT": 160.0}  # until enough closed audits have recorded theirs
FEWEST_TIMED_AUDITS = 10
NO_OFFICE = 0


@dataclass(frozen=True)
class Pool:
    candidates: Candidates
    years: pa.Table  # the eligible scored years, by taxpayer and year
    left_out: dict[str, int]
    hours_a_year: float
    last_year: Array  # each candidate's newest eligible one


def _recent_no_change(audits: pa.Table, since: date) -> Array:
    """Firms whose audits closed since then all changed nothing."""
    recent, firm = days(audits["closed_on"]) >= day_number(since), numbers(audits["taxpayer_id"])
    return np.setdiff1d(firm[recent], firm[recent & (floats(audits["recovery"]) != 0)])


def _hours_a_year(audits: pa.Table, firms: Array, segment: str) -> float:
    yearly = floats(audits["hours"]) / (
        numbers(audits["last_year"]) - numbers(audits["first_year"]) + 1
    )
    timed = yearly[(yearly > 0) & np.isin(numbers(audits["taxpayer_id"]), firms)]
    return (
        round(float(np.median(timed)), 1)
        if len(timed) >= FEWEST_TIMED_AUDITS
        else HOURS_A_YEAR[segment]
    )


def _decided(firm: Array, last_year: Array) -> tuple[Array, Array]:
    standing = Decision.objects.filter(standing=True)
    table = fetching.read(
        standing, taxpayer_id=pa.int64(), kind=pa.string(), through_year=pa.int64()
    )
    at = pc.index_in(firm, whole(table["taxpayer_id"]))
    referred, dismissed = (
        numbers(pc.equal(table["kind"], kind).take(at).fill_null(False))
        for kind in Decision.Kind.values
    )
    return referred, dismissed & (floats(table["through_year"].take(at)) >= last_year)


@dataclass(frozen=True)
class _Rules:
    """All that a pool rests on, besides the scores."""

    segment: str
    office: int | None
    firm: int | None
    years: tuple[int, ...]
    quarter: Quarter
    first_open_year: int
    quiet_months: int
    in_hours: bool
    reserved: frozenset[int]
    audit_stamp: tuple[Any, ...]


def _barred_years(ledger: Ledger, rules: _Rules, audits: pa.Table) -> dict[str, Array]:
    year, first = numbers(ledger.scores["fiscal_year"]), numbers(audits["first_year"])
    spans = (numbers(audits["last_year"]) - first + 1) * filled(audits["closed_on"])
    audit, covered = expand(first, spans)
    audited = np.zeros(len(year), dtype=bool)
    keys = firm_year(numbers(audits["taxpayer_id"])[audit], covered)
    audited[matches(ledger.keys, keys)[1]] = True
    return {"expired": year < rules.first_open_year, "audited": audited}


def _barred_firms(ledger: Ledger, rules: _Rules, audits: pa.Table) -> dict[str, Array]:
    under_way = numbers(audits["taxpayer_id"])[~filled(audits["closed_on"])]
    quiet = _recent_no_change(audits, rules.quarter.months_before(rules.quiet_months))
    return {
        "inactive": among(ledger.firms["status"], Taxpayer.Status.INACTIVE.value),
        "exempt": among(ledger.firms["status"], Taxpayer.Status.EXEMPT.value),
        "under_audit": ledger.of_firms(under_way),
        "in_live_plan": ledger.of_firms(list(rules.reserved)),
        "recent_no_change": ledger.of_firms(quiet if rules.quiet_months else []),
    }


def _eligible(
    ledger: Ledger, rules: _Rules, audits: pa.Table, listed: Array
) -> tuple[Array, dict[str, int]]:
    """Which scores of the listed firms are eligible, and how much each rule left out in turn."""
    year, left_out = numbers(ledger.scores["fiscal_year"]), {}
    scores = listed[ledger.owner] & (year <= rules.quarter.year)
    if rules.years:
        scores &= np.isin(year, rules.years)
    for rule, barred in _barred_years(ledger, rules, audits).items():
        left_out[rule] = int(np.count_nonzero(scores & barred))
        scores &= ~barred
    firms = np.zeros(len(listed), dtype=bool)
    firms[ledger.owner[scores]] = True
    for rule, barred in _barred_firms(ledger, rules, audits).items():
        left_out[rule] = int(np.count_nonzero(firms & barred))
        firms &= ~barred
    return scores & firms[ledger.owner], left_out


@lru_cache(maxsize=2)
def _pool(ledger: Ledger, rules: _Rules) -> Pool:
    """It is kept, since a head tries many thresholds and capacities on one pool."""
    firms, audits = ledger.firms, reader.audits_as_of(*rules.audit_stamp)
    office, ids = numbers(firms["office_id"].fill_null(NO_OFFICE)), numbers(firms["id"])
    listed = among(firms["segment"], rules.segment)
    listed = listed & (office == rules.office) if rules.office else listed
    hours = _hours_a_year(audits, ids[listed], rules.segment)
    listed = listed & (ids == rules.firm) if rules.firm else listed
    eligible, left_out = _eligible(ledger, rules, audits, listed)
    years, owner = ledger.scores.filter(eligible), ledger.owner[eligible]
    names = ("taxpayer_id", "chance", "amount", "dual_chance", "revenue_at_risk", "size")
    last = np.flatnonzero(run_ends(owner))
    order, nobody = np.argsort(owner[last]), np.zeros(len(last), dtype=bool)
    sectors = whole(years["sector"])
    candidates = Candidates(
        **vars(merge_years(Cases(*(numbers(years[name]) for name in names))).take(order)),
        ticket=numbers(firms["ticket"])[owner[last][order]],
        office=office[owner[last][order]],
        sector=texts(sectors.dictionary)[numbers(sectors.indices)[last[order]]],
        cost=np.diff(last, prepend=-1)[order] * hours if rules.in_hours else np.ones(len(last)),
        referred=nobody,
        dismissed=nobody,
    )
    return Pool(candidates, years, left_out, hours, numbers(years["fiscal_year"])[last[order]])


def find_pool(
    brief: Brief,
    model_set: ModelSet,
    policy: Policy,
    firm: int | None = None,
    *,
    reserved_is_free: bool = False,
) -> Pool:
    """The pool of a whole brief or, given `firm`, of that taxpayer alone."""
    sheet = model_set.sheets.exclude(state=Sheet.State.BUILDING).latest("pk")
    reserved = Case.objects.filter(reserved=True).order_by().values_list("taxpayer", flat=True)
    rules = _Rules(
        brief.segment,
        brief.office,
        firm,
        tuple(brief.years),
        brief.period,
        policy.first_open_year(brief.period.start),
        policy.quiet_months,
        brief.unit == "hours",
        frozenset(() if reserved_is_free else reserved),
        reader.audit_stamp(),
    )
    pool = _pool(ledger_of(sheet), rules)
    referred, dismissed = _decided(pool.candidates.firm, pool.last_year)
    return replace(
        pool, candidates=replace(pool.candidates, referred=referred, dismissed=dismissed)
    )
