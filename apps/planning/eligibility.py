"""Who can be audited in a quarter, and for which years, with a count of all that is left out."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.utils.translation import gettext_lazy as _

from apps.core import bulk
from apps.core.columns import day_number, days, floats, numbers, texts, whole
from apps.core.models import Policy
from apps.planning.brief import Brief
from apps.planning.models import Case, Decision
from apps.register import reader
from apps.register.models import Taxpayer
from apps.scoring.models import ModelSet, Score
from veritas_ml.arrays import Array, expand, run_starts
from veritas_ml.cases import Cases, merge_years
from veritas_ml.records import firm_year
from veritas_ml.selection import Candidates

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


def _scored_years(brief: Brief, model_set: ModelSet, firm: int | None) -> pa.Table:
    sheet = (
        model_set.sheets.exclude(state="building")
        .order_by("-pk")
        .values_list("pk", flat=True)
        .first()
    )
    scores = Score.objects.filter(sheet=sheet, fiscal_year__lte=brief.period.year)
    if brief.years:
        scores = scores.filter(fiscal_year__in=brief.years)
    figures = dict.fromkeys(
        ("chance", "amount", "dual_chance", "revenue_at_risk", "size"), pa.float64()
    )
    return bulk.read(
        (scores.filter(taxpayer=firm) if firm else scores).order_by("taxpayer_id", "fiscal_year"),
        taxpayer_id=pa.int64(),
        fiscal_year=pa.int64(),
        sector=pa.string(),
        **figures,
    )


def _taxpayers(brief: Brief, firm: int | None) -> pa.Table:
    listed = Taxpayer.objects.published().filter(segment=brief.segment)
    listed = listed.filter(office=brief.office) if brief.office else listed
    listed = listed.filter(pk=firm) if firm else listed
    return bulk.read(
        listed, id=pa.int64(), tin=pa.string(), office_id=pa.int64(), status=pa.string()
    )


def _decided(firm: Array, last_year: Array) -> tuple[Array, Array]:
    standing = Decision.objects.filter(standing=True).order_by("taxpayer_id")
    table = bulk.read(standing, taxpayer_id=pa.int64(), kind=pa.string(), through_year=pa.int64())
    own = table.take(pc.index_in(firm, whole(table["taxpayer_id"])))
    kind = texts(own["kind"])
    return kind == Decision.Kind.REFERRAL, (kind == Decision.Kind.DISMISSAL) & (
        floats(own["through_year"]) >= last_year
    )


def find_pool(
    brief: Brief,
    model_set: ModelSet,
    policy: Policy,
    firm: int | None = None,
    *,
    reserved_is_free: bool = False,
) -> Pool:
    """The pool of a whole brief or, given `firm`, of that taxpayer alone."""
    quarter, taxpayers, years = (
        brief.period,
        _taxpayers(brief, firm),
        _scored_years(brief, model_set, firm),
    )
    audits = reader.in_force(reader.audit_table(**({"taxpayer_id": firm} if firm else {})))
    audit_firm, first = numbers(audits["taxpayer_id"]), numbers(audits["first_year"])
    closed = ~np.isnan(days(audits["closed_on"]))
    audit, audited_year = expand(first, (numbers(audits["last_year"]) - first + 1) * closed)

    firms, year = numbers(years["taxpayer_id"]), numbers(years["fiscal_year"])
    ids, status = numbers(taxpayers["id"]), texts(taxpayers["status"])
    reserved = (
        []
        if reserved_is_free
        else list(Case.objects.filter(reserved=True).values_list("taxpayer", flat=True))
    )
    rules = {
        "expired": year + policy.expiry_years < quarter.year,
        "audited": np.isin(firm_year(firms, year), firm_year(audit_firm[audit], audited_year)),
        "inactive": np.isin(firms, ids[status == Taxpayer.Status.INACTIVE]),
        "exempt": np.isin(firms, ids[status == Taxpayer.Status.EXEMPT]),
        "under_audit": np.isin(firms, audit_firm[~closed]),
        "in_live_plan": np.isin(firms, reserved),
        "recent_no_change": np.isin(
            firms, _recent_no_change(audits, quarter.months_before(policy.quiet_months))
        )
        & bool(policy.quiet_months),
    }
    eligible, left_out = np.isin(firms, ids), {}
    for rule, barred in rules.items():
        lost = firms[eligible & barred]
        left_out[rule] = (
            len(lost) if rule in ("expired", "audited") else int(run_starts(lost).sum())
        )
        eligible &= ~barred

    years = years.filter(eligible)
    figures = (
        floats(years[name])
        for name in ("chance", "amount", "dual_chance", "revenue_at_risk", "size")
    )
    cases = merge_years(Cases(firms[eligible], *figures))
    last = np.flatnonzero(np.roll(run_starts(firms[eligible]), -1))
    owner = taxpayers.take(pc.index_in(cases.firm, whole(taxpayers["id"])))
    hours = _hours_a_year(audits, ids, brief.segment)
    referred, dismissed = _decided(cases.firm, year[eligible][last])
    candidates = Candidates(
        **vars(cases),
        tin=texts(owner["tin"]),
        office=numbers(owner["office_id"].fill_null(NO_OFFICE)),
        sector=texts(years["sector"].take(last)),
        cost=np.diff(last, prepend=-1) * hours if brief.unit == "hours" else np.ones(len(cases)),
        referred=referred,
        dismissed=dismissed,
    )
    return Pool(candidates.take(numbers(pc.sort_indices(owner["tin"]))), years, left_out, hours)
