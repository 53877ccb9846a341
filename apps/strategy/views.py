from datetime import date
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from apps.core import charts, events, tables
from apps.core.access import Request, allow, is_national
from apps.core.errors import Refusal
from apps.core.forms import typed_name
from apps.core.guard import Guard, guarded, token_for
from apps.core.listing import listing
from apps.core.models import Policy, Role, Segment, Strategy
from apps.core.money import grouped
from apps.planning.brief import Brief
from apps.planning.outlook import Planner, version_of_ranking
from apps.planning.quarters import Quarter
from apps.scoring.cautions import cautions
from apps.scoring.loading import active_set, segment_reading
from apps.scoring.models import ModelSet
from apps.scoring.policy import change_policy
from apps.scoring.upkeep import scores_are_stale
from apps.strategy import presentation, results
from apps.strategy.comparison import compare
from apps.strategy.forms import RulesForm, WhatIfForm
from apps.strategy.models import Scenario

PLANS_ON_A_PAGE = 12
STEPS = (1, 2, 5, 10)  # the thresholds first shown, as multiples of the segment's own


def _segment(given: QueryDict) -> str:
    return given["segment"] if given.get("segment") in Segment.values else Segment.SME.value  # type: ignore[return-value]


def _first_question(segment: str, policy: Policy) -> dict[str, Any]:
    threshold = segment_reading(active_set(), segment, policy).threshold
    return {
        "segment": segment,
        "quarter": str(Quarter.being_planned(date.today())),
        "thresholds": "; ".join(
            f"{threshold:.2f}".removesuffix(".00")
            if step == 1
            else f"{float(f'{step * threshold:.2g}'):.0f}"
            for step in STEPS
        ),
        "capacities": str(policy.for_segment(segment, "capacity")),
        "strategies": Strategy.values,
    }


def _save_scenario(request: Request, guard: Guard, form: WhatIfForm) -> HttpResponse:
    if request.user.role != Role.DIRECTOR:
        raise PermissionDenied
    question = form.question()
    rows, planner = compare(**question)
    name = typed_name(form.cleaned_data["name"]) or f"{question['segment']} {question['quarter']}"
    with guard.saving():
        saved = Scenario.objects.create(
            name=name,
            question=question,
            rows=rows,
            model_set=planner.model_set,
            created_by=request.user,
        )
        said = _("The scenario is saved. You can export it, or adopt one of its rows.")
        return guard.done(said, "scenario", saved.pk)


@allow(Role.DIRECTOR, Role.HEAD)
@guarded(lambda request: version_of_ranking())
def what_if(request: Request, guard: Guard) -> HttpResponse:
    """A head compares lists for their own office. Only a director saves a scenario."""
    given, user = request.POST or request.GET, request.user
    if request.POST and not guard.is_sending:  # Compare puts the question in the address
        asked = {name: given.getlist(name) for name in WhatIfForm.base_fields}
        return redirect(f"{request.path}?{urlencode(asked, doseq=True)}")
    if guard.accepts(sent := WhatIfForm(given)):
        return _save_scenario(request, guard, sent)
    segment = _segment(given)
    saved = (
        Scenario.objects.defer("rows") if user.role == Role.DIRECTOR else Scenario.objects.none()
    )
    context: dict[str, Any] = {
        "segment": segment,
        "segments": Segment.choices,
        "scenarios": listing(request, saved, {"number": "pk"}, "-number", rows=20),
        "stale": scores_are_stale(),
        "cautions": cautions(ModelSet.active(), segment),
    }
    try:
        form = context["form"] = WhatIfForm(
            given if "quarter" in given else _first_question(segment, Policy.current())
        )
        if form.is_valid():
            office = None if is_national(user) else user.office_id
            context |= presentation.comparison(compare(**form.question(), office=office)[0])
    except Refusal as refusal:
        context["refusal"] = str(refusal)
    return render(request, "strategy/what_if.html", context)


def _version_of_rules(request: Request, **_scenario: int) -> object:
    return RulesForm(None, Policy.current()).stored_values()


def _scenario_page(request: Request, pk: int, token: str) -> HttpResponse:
    saved = get_object_or_404(Scenario, pk=pk)
    context = {
        "scenario": saved,
        "token": token,
        "cautions": cautions(saved.model_set, saved.question["segment"]),
    }
    return render(request, "strategy/scenario.html", context | presentation.comparison(saved.rows))


@allow(Role.DIRECTOR)
def scenario(request: Request, pk: int) -> HttpResponse:
    return _scenario_page(request, pk, token_for(_version_of_rules(request)))


@allow(Role.DIRECTOR)
def export(request: Request, pk: int, form: str) -> HttpResponseBase:
    saved = get_object_or_404(Scenario, pk=pk)
    events.record(request.user, "export", f"scenario {pk}", form)
    return tables.download(presentation.sheets(saved, Policy.current()), f"scenario-{pk}", form)


def _how_the_list_differs(segment: str, row: dict[str, Any]) -> str:
    """A sentence if heads who start from an adopted row would not get that row's list."""
    quarter = str(Quarter.being_planned(date.today()))
    try:
        now: dict[str, Any] = Planner(Brief(segment, quarter, row["capacity"])).outlook().figures()
    except Refusal as refusal:
        return str(refusal)
    if all(now[name] == row[name] for name in ("selected", "expected_recovery")):
        return ""
    return _(
        "Heads will not get the scenario’s list, as the quarter, the data or the model has "
        "changed. For %(quarter)s these values now list %(cases)d cases, expected to recover "
        "%(now)s, where the row had %(then)s."
    ) % {
        "quarter": quarter,
        "cases": now["selected"],
        "now": grouped(now["expected_recovery"]),
        "then": grouped(row["expected_recovery"]),
    }


@allow(Role.DIRECTOR)
@guarded(_version_of_rules)
def adopt(request: Request, guard: Guard, pk: int) -> HttpResponse:
    if not guard.accepts():
        return _scenario_page(request, pk, guard.new_token())
    saved = get_object_or_404(Scenario, pk=pk)
    rows, segment = {str(at): row for at, row in enumerate(saved.rows)}, saved.question["segment"]
    if not (row := rows.get(request.POST.get("row", ""))):
        raise Refusal(_("Choose a row to adopt."))
    values = {
        "strategy": row["strategy"],
        "capacity": row["capacity"],
        "threshold": Policy.current().currency.minor(row["threshold"]),
    }
    with guard.saving():
        change_policy(
            request.user, **{f"{segment.lower()}_{name}": value for name, value in values.items()}
        )
        events.record(request.user, "adopt", f"scenario {pk}", saved.name)
        response = guard.done(
            _("Adopted. Heads of department now start from these values."), "rules"
        )
    if difference := _how_the_list_differs(segment, row):
        messages.warning(request, difference)
    return response


@allow(Role.DIRECTOR)
@guarded(_version_of_rules)
def rules(request: Request, guard: Guard) -> HttpResponse:
    policy = Policy.current()
    form = RulesForm(request.POST or None, policy)
    if guard.accepts(form):
        with guard.saving():
            change_policy(request.user, **policy.stored(form.cleaned_data))
            return guard.done(_("The rules are saved."), "rules")
    return render(request, "strategy/rules.html", {"form": form})


@allow(Role.DIRECTOR, Role.HEAD, Role.ANALYST)
def outcomes(request: Request) -> HttpResponse:
    segment, policy, user = _segment(request.GET), Policy.current(), request.user
    rows = listing(
        request,
        results.plans_with_results(user, segment),
        {"quarter": "quarter"},
        "-quarter",
        rows=PLANS_ON_A_PAGE,
    )
    plans = results.against_forecast(user, rows.rows[::-1], policy)
    labels = [f"{row['plan'].quarter} ({row['plan']})" for row in plans]
    expected, low, high = ([row["forecast"][at] for row in plans] for at in range(3))
    traces = [
        charts.bars(_("Forecast"), labels, expected, **charts.whiskers(expected, low, high)),
        charts.bars(_("Recovered"), labels, [row["actual"] for row in plans]),
    ]
    context = {
        "segment": segment,
        "segments": Segment.choices,
        "rows": rows,
        "plans": plans,
        "forecast_chart": charts.figure(
            traces, charts.axis(type="category"), charts.axis(policy.currency_code)
        ),
        "sources": results.by_source(user, segment, policy),
        "population": results.under_reporting(user, segment, policy),
    }
    return render(request, "strategy/results.html", context)
