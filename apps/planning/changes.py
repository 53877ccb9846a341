"""What has changed since a plan's cases were listed, and which changes bar a case."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from django.db.models import F, Q, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import fetching
from apps.core.columns import floats, numbers
from apps.core.models import Event, Policy
from apps.core.money import grouped
from apps.core.years import written_years
from apps.planning.eligibility import Rules
from apps.planning.models import CaseSet, Decision, Plan
from apps.planning.quarters import Quarter
from apps.register import reader
from apps.register.models import Batch, Declaration, Source
from apps.scoring.models import ModelSet, Score
from veritas_ml.arrays import Array, matches
from veritas_ml.records import firm_year

NOTICEABLE = 0.01  # of a case's expected recovery
YEAR_CAUSES = {
    "withdrawn": gettext_lazy("Its declaration for %s was withdrawn."),
    "expired": gettext_lazy("The time to audit %s has run out."),
    "audited": gettext_lazy("It has been audited for %s."),
}
FIRM_CAUSES = {
    "inactive": gettext_lazy("It is now inactive."),
    "exempt": gettext_lazy("It is now exempt."),
    "under_audit": gettext_lazy("It is now under audit."),
    "in_live_plan": gettext_lazy("Another plan has taken it."),
    "recent_no_change": gettext_lazy("A recent audit of it changed nothing."),
}
# The settings that bear on a list. The first four are kept for each segment.
SETTINGS = {
    "strategy": gettext_lazy("the default strategy"),
    "threshold": gettext_lazy("the default threshold"),
    "capacity": gettext_lazy("the default capacity"),
    "cut_off": gettext_lazy("the flag cut-off"),
    "random_share": gettext_lazy("the random share"),
    "expiry_years": gettext_lazy("the years before a fiscal year expires"),
    "quiet_months": gettext_lazy("the months left alone after an audit with no change"),
    "sector_table": gettext_lazy("the sectors"),
    "uncovered_codes": gettext_lazy("the activities that are not scored"),
    "price_levels": gettext_lazy("the price index"),
}


@dataclass
class CaseChanges:
    case: int
    taxpayer: int
    name: str
    tin: str
    years: list[int]  # those that are still eligible: none, if the firm itself is not
    bars: list[str] = field(default_factory=list)  # why it cannot go on as it is listed
    notes: list[str] = field(default_factory=list)
    dismissal: int | None = None  # one that a head may overrule

    @property
    def cause(self) -> str:
        return " ".join(self.bars)


class _Listed(NamedTuple):
    """Cases sorted by taxpayer, and a row for each of their years."""

    table: pa.Table
    years: list[list[int]]
    case: Array
    year: Array
    key: Array


def _listed(cases: CaseSet) -> _Listed:
    annotated = cases.annotate(
        year_list=Cast("years", TextField()),
        **{name: F(f"taxpayer__{name}") for name in ("tin", "status", "segment")},
        listed_in=F("office__name"),
        office_now=F("taxpayer__office__name"),
    )
    texts = ("name", "tin", "status", "segment", "source", "year_list", "listed_in", "office_now")
    ids = ("id", "taxpayer_id", "carried_from_id")
    table = fetching.read(
        annotated,
        **dict.fromkeys(ids, pa.int64()),
        **dict.fromkeys(texts, pa.string()),
        expected=pa.float64(),
    ).sort_by("taxpayer_id")
    years = json.loads(f"[{','.join(table['year_list'].to_pylist())}]")
    case = np.repeat(np.arange(len(years)), list(map(len, years))).astype(np.int64)
    year = np.array([year for listed in years for year in listed], dtype=np.int64)
    return _Listed(table, years, case, year, firm_year(numbers(table["taxpayer_id"])[case], year))


class _Changes(dict[int, CaseChanges]):
    """By each case's position. An entry is made when a case first turns out to have changed."""

    def __init__(self, listed: _Listed) -> None:
        self.listed = listed

    def __missing__(self, at: int) -> CaseChanges:
        table = self.listed.table
        pk, taxpayer, name, tin = (
            table[c][at].as_py() for c in ("id", "taxpayer_id", "name", "tin")
        )
        self[at] = CaseChanges(pk, taxpayer, name or tin, tin, self.listed.years[at])
        return self[at]


def _apply_rules(found: _Changes, cases: CaseSet, rules: Rules) -> None:
    listed, firms = found.listed, cases.values("taxpayer")
    audits = reader.outcomes_in_force(taxpayer__in=firms)
    declared = fetching.read(
        Declaration.objects.published().filter(taxpayer__in=firms),
        taxpayer_id=pa.int64(),
        fiscal_year=pa.int64(),
    )
    barred = {"withdrawn": ~np.isin(listed.key, reader.keys_of(declared))}
    for rule, lost in (barred | rules.barred_years(listed.key, listed.year, audits)).items():
        by_case = defaultdict(list)
        for at, year in zip(listed.case[lost].tolist(), listed.year[lost].tolist(), strict=True):
            by_case[at].append(year)
        for at, years in by_case.items():
            found[at].bars.append(YEAR_CAUSES[rule] % written_years(years))
            found[at].years = [year for year in found[at].years if year not in years]
    table = listed.table
    for rule, lost in rules.barred_firms(table["taxpayer_id"], table["status"], audits).items():
        for at in np.flatnonzero(lost).tolist():
            found[at].bars.append(str(FIRM_CAUSES[rule]))
            found[at].years = []


def _note_moves(found: _Changes, plan: Plan) -> None:
    """A move bars a case from a plan that has not been approved, unless it was carried there."""
    columns = ("segment", "listed_in", "office_now", "carried_from_id")
    rows = zip(*(found.listed.table[name].to_pylist() for name in columns), strict=True)
    for at, (segment, listed_in, office_now, carried) in enumerate(rows):
        is_settled = plan.state == Plan.State.APPROVED or carried
        if segment != plan.segment:
            said = found[at].notes if is_settled else found[at].bars
            said.append(_("It has moved to the segment %s.") % segment)
        if office_now != listed_in:
            said = found[at].notes if is_settled or not plan.office_id else found[at].bars
            said.append(_("It has moved to the office %s.") % (office_now or _("(none)")))


def _note_decisions(found: _Changes, plan: Plan, cases: CaseSet) -> None:
    firm, source = numbers(found.listed.table["taxpayer_id"]), found.listed.table["source"]
    dismissals = Decision.objects.filter(
        standing=True, kind=Decision.Kind.DISMISSAL, taxpayer__in=cases.values("taxpayer")
    )
    for dismissal in dismissals.select_related("made_by").order_by("pk"):
        at = int(firm.searchsorted(dismissal.taxpayer_id))
        if not dismissal.covers(found.listed.years[at][-1]):
            continue
        stands = plan.state == Plan.State.APPROVED or source[at].as_py() == Source.RANDOM
        (found[at].notes if stands else found[at].bars).append(
            _("%(officer)s dismissed it: “%(reason)s”")
            % {"officer": dismissal.made_by, "reason": dismissal.reason}
        )
        found[at].dismissal = None if stands else dismissal.pk
    withdrawn = cases.filter(source=Source.OFFICER, referral__ending=Decision.Ending.WITHDRAWN)
    for taxpayer in withdrawn.filter(added=False).values_list("taxpayer", flat=True):
        found[int(firm.searchsorted(taxpayer))].notes.append(_("Its referral was withdrawn."))


def _note_scores(found: _Changes, cases: CaseSet) -> None:
    listed = found.listed
    live = Score.objects.live().filter(taxpayer__in=cases.values("taxpayer"))
    scores = fetching.read(
        live, taxpayer_id=pa.int64(), fiscal_year=pa.int64(), expected=pa.float64()
    )
    score, year = matches(listed.key, reader.keys_of(scores))
    now = np.bincount(listed.case[year], floats(scores["expected"])[score], len(listed.table))
    then = floats(listed.table["expected"])
    for at in np.flatnonzero(np.abs(now - then) > NOTICEABLE * then).tolist():
        if not found[at].bars:
            found[at].notes.append(
                _("Its figures have changed: %(now)s is now expected, where %(then)s was.")
                % {"now": grouped(now[at]), "then": grouped(then[at])}
            )


def lost_eligibility(plan: Plan, cases: CaseSet, quarter: Quarter) -> list[CaseChanges]:
    """The unopened cases of which the rules would leave out all or some years in that quarter."""
    waiting = cases.listed().unopened()
    found = _Changes(_listed(waiting))
    _apply_rules(found, waiting, Rules.of(quarter, Policy.current(), plan))
    return sorted(found.values(), key=lambda changes: changes.case)


def changes_to_cases(plan: Plan, cases: CaseSet) -> list[CaseChanges]:
    """Of the unopened cases."""
    waiting = cases.listed().unopened()
    found = _Changes(_listed(waiting))
    _apply_rules(found, waiting, Rules.of(plan.period, Policy.current(), plan))
    _note_moves(found, plan)
    _note_decisions(found, plan, waiting)
    if plan.state != Plan.State.APPROVED and plan.model_set == ModelSet.active():
        _note_scores(found, waiting)
    return sorted(found.values(), key=lambda changes: changes.case)


def changes_to_plan(plan: Plan) -> list[str]:
    """What has changed around a plan that is not approved yet."""
    if plan.state == Plan.State.APPROVED:
        return []
    said, active = [], ModelSet.active()
    if active and active != plan.model_set:
        said.append(
            _("Model set %(new)d has become active, and this list was ranked by set %(old)d.")
            % {"new": active.pk, "old": plan.model_set_id}
        )
    referrals = Decision.objects.filter(
        standing=True,
        kind=Decision.Kind.REFERRAL,
        made_at__gt=plan.drafted_at,
        taxpayer__segment=plan.segment,
        **({"taxpayer__office": plan.office_id} if plan.office_id else {}),
    )
    if count := referrals.exclude(taxpayer__in=plan.cases.values("taxpayer")).count():
        said.append(_("Firms referred since it was drafted, which are not on it: %d.") % count)
    imports = Batch.objects.filter(
        Q(published_at__gt=plan.drafted_at) | Q(withdrawn_at__gt=plan.drafted_at)
    )
    if count := imports.count():
        said.append(_("Imports loaded or withdrawn since it was drafted: %d.") % count)
    settings = Event.objects.filter(action="change setting", at__gt=plan.drafted_at)
    changed = {
        name.removeprefix(f"{plan.segment.lower()}_")
        for name in settings.values_list("subject", flat=True)
    }
    if names := [str(label) for name, label in SETTINGS.items() if name in changed]:
        said.append(_("Settings changed since it was drafted: %s.") % ", ".join(names))
    return said
