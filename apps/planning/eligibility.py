"""Who can be audited in a quarter, and for which years, with a count of all that is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.utils.translation import gettext_lazy as _

from apps.core import fetching
from apps.core.columns import among, day_number, days, filled, floats, numbers, texts, whole
from apps.core.models import Policy
from apps.planning.brief import Brief
from apps.planning.models import Case, Decision, Plan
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
    year_count: Array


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
class Rules:
    """The rules of eligibility in one quarter. New lists and stored ones are both held to them."""

    quarter: Quarter
    first_open_year: int
    quiet_months: int
    reserved: frozenset[int]

    @classmethod
    def of(cls, quarter: Quarter, policy: Policy, plan: Plan | None = None) -> Self:
        """The firms that `plan` itself has reserved are free to it."""
        reserved = Case.objects.filter(reserved=True).exclude(plan=plan).order_by()
        return cls(
            quarter,
            policy.first_open_year(quarter.start),
            policy.quiet_months,
            frozenset(reserved.values_list("taxpayer", flat=True)),
        )

    def barred_years(self, keys: Array, year: Array, audits: pa.Table) -> dict[str, Array]:
        """For each rule, which years it leaves out. Their `firm_year` keys are sorted."""
        first = numbers(audits["first_year"])
        spans = (numbers(audits["last_year"]) - first + 1) * filled(audits["closed_on"])
        audit, covered = expand(first, spans)
        audited = np.zeros(len(year), dtype=bool)
        audited[matches(keys, firm_year(numbers(audits["taxpayer_id"])[audit], covered))[1]] = True
        return {"expired": year < self.first_open_year, "audited": audited}

    def barred_firms(self, ids: Any, status: Any, audits: pa.Table) -> dict[str, Array]:
        """For each rule, which firms it leaves out. They are given as two Arrow columns."""

        def one_of(firms: Any) -> Array:
            return numbers(pc.is_in(ids, pa.array(firms, pa.int64())))

        quiet = _recent_no_change(audits, self.quarter.months_before(self.quiet_months))
        return {
            "inactive": among(status, Taxpayer.Status.INACTIVE.value),
            "exempt": among(status, Taxpayer.Status.EXEMPT.value),
            "under_audit": one_of(numbers(audits["taxpayer_id"])[~filled(audits["closed_on"])]),
            "in_live_plan": one_of(list(self.reserved)),
            "recent_no_change": one_of(quiet if self.quiet_months else []),
        }


@dataclass(frozen=True)
class _Scope:
    """Which firms and years a pool is drawn from."""

    segment: str
    office: int | None
    firm: int | None
    years: tuple[int, ...]
    in_hours: bool
    kept: tuple[tuple[int, int], ...]  # firms and years that are in it whatever the rest says


def _eligible(
    ledger: Ledger, scope: _Scope, rules: Rules, audits: pa.Table, listed: Array
) -> tuple[Array, dict[str, int]]:
    """Which scores of the listed firms are eligible, and how much each rule left out in turn."""
    year, left_out = numbers(ledger.scores["fiscal_year"]), {}
    scores = listed[ledger.owner] & (year <= rules.quarter.year)
    if scope.years:
        scores &= np.isin(year, scope.years)
    for rule, barred in rules.barred_years(ledger.keys, year, audits).items():
        left_out[rule] = int(np.count_nonzero(scores & barred))
        scores &= ~barred
    firms = np.zeros(len(listed), dtype=bool)
    firms[ledger.owner[scores]] = True
    for rule, barred in rules.barred_firms(
        ledger.firms["id"], ledger.firms["status"], audits
    ).items():
        left_out[rule] = int(np.count_nonzero(firms & barred))
        firms &= ~barred
    return scores & firms[ledger.owner], left_out


@lru_cache(maxsize=2)
def _pool(ledger: Ledger, scope: _Scope, rules: Rules, audit_stamp: tuple[Any, ...]) -> Pool:
    """It is kept, since a head tries many thresholds and capacities on one pool."""
    firms, audits = ledger.firms, reader.audits_as_of(*audit_stamp)
    office, ids = numbers(firms["office_id"].fill_null(NO_OFFICE)), numbers(firms["id"])
    listed = among(firms["segment"], scope.segment)
    listed = listed & (office == scope.office) if scope.office else listed
    hours = _hours_a_year(audits, ids[listed], scope.segment)
    listed = listed & (ids == scope.firm) if scope.firm else listed
    kept_firm, kept_year = np.array(scope.kept, dtype=np.int64).reshape(-1, 2).T
    eligible, left_out = _eligible(ledger, scope, rules, audits, listed & ~np.isin(ids, kept_firm))
    eligible[matches(ledger.keys, firm_year(kept_firm, kept_year))[1]] = True
    years, owner = ledger.scores.filter(eligible), ledger.owner[eligible]
    names = ("taxpayer_id", "chance", "amount", "dual_chance", "revenue_at_risk", "size")
    last = np.flatnonzero(run_ends(owner))
    order, nobody = np.argsort(owner[last]), np.zeros(len(last), dtype=bool)
    sectors, year_count = whole(years["sector"]), np.diff(last, prepend=-1)[order]
    candidates = Candidates(
        **vars(merge_years(Cases(*(numbers(years[name]) for name in names))).take(order)),
        ticket=numbers(firms["ticket"])[owner[last][order]],
        office=office[owner[last][order]],
        sector=texts(sectors.dictionary)[numbers(sectors.indices)[last[order]]],
        cost=year_count * hours if scope.in_hours else np.ones(len(last)),
        referred=nobody,
        dismissed=nobody,
    )
    last_year = numbers(years["fiscal_year"])[last[order]]
    return Pool(candidates, years, left_out, hours, last_year, year_count)


def find_pool(
    brief: Brief,
    model_set: ModelSet,
    policy: Policy,
    firm: int | None = None,
    *,
    plan: Plan | None = None,
    kept: Mapping[int, Sequence[int]] | None = None,
) -> Pool:
    """The pool of a whole brief or, given `firm`, of that taxpayer alone.

    `kept` gives the years of the cases that stay when `plan` is drafted again or carried over.
    """
    sheet = model_set.sheets.exclude(state=Sheet.State.BUILDING).latest("pk")
    kept_years = tuple((pk, year) for pk, years in (kept or {}).items() for year in years)
    scope = _Scope(
        brief.segment, brief.office, firm, tuple(brief.years), brief.unit == "hours", kept_years
    )
    pool = _pool(
        ledger_of(sheet), scope, Rules.of(brief.period, policy, plan), reader.audit_stamp()
    )
    referred, dismissed = _decided(pool.candidates.firm, pool.last_year)
    return replace(
        pool, candidates=replace(pool.candidates, referred=referred, dismissed=dismissed)
    )


def why_not_eligible(pool: Pool) -> str:
    """For the empty pool of one taxpayer. The last rule that applied took what was left."""
    if causes := [LEFT_OUT[rule] for rule, count in pool.left_out.items() if count]:
        return _("plans leave out %s") % causes[-1]
    return str(_("it has no scored declaration in this segment and office"))


def why_no_list_takes(taxpayer: Taxpayer, quarter: Quarter) -> str:
    """Why the firm is not eligible in that quarter. It is empty if the firm is."""
    if (model_set := ModelSet.active()) is None:
        return str(_("no model is active yet"))
    if taxpayer.segment not in HOURS_A_YEAR:
        return str(_("it has no declaration on file"))
    brief = Brief(taxpayer.segment, str(quarter), capacity=1)
    pool = find_pool(brief, model_set, Policy.current(), taxpayer.pk)
    return "" if len(pool.candidates) else why_not_eligible(pool)
