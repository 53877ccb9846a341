from datetime import date
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import charts, events, tables
from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.forms import typed_name
from apps.core.models import Policy, Role, Segment, Strategy
from apps.planning.quarters import Quarter
from apps.scoring.loading import active_set, segment_reading
from apps.scoring.policy import change_policy
from apps.scoring.upkeep import scores_are_stale
from apps.strategy import presentation, results
from apps.strategy.comparison import compare
from apps.strategy.forms import RulesForm, WhatIfForm
from apps.strategy.models import Scenario

STEPS = (1, 2, 5, 10)  # the thresholds first shown, as multiples of the segment's own


def _segment(given: QueryDict) -> str:
    return given["segment"] if given.get("segment") in Segment.values else Segment.SME.value  # type: ignore[return-value]


def _first_question(segment: str, policy: Policy) -> dict[str, Any]:
    threshold = segment_reading(active_set(), segment, policy).threshold
    return {
        "segment": segment,
        "quarter": str(Quarter.being_planned(date.today())),
        "thresholds": " ".join(
            f"{threshold:.2f}".removesuffix(".00")
            if step == 1
            else f"{float(f'{step * threshold:.2g}'):.0f}"
            for step in STEPS
        ),
        "capacities": str(policy.for_segment(segment, "capacity")),
        "strategies": Strategy.values,
    }


@allow(Role.DIRECTOR)
def what_if(request: Request) -> HttpResponse:
    given = request.POST if request.method == "POST" else request.GET
    segment = _segment(given)
    context: dict[str, Any] = {
        "segment": segment,
        "segments": Segment.choices,
        "scenarios": Scenario.objects.defer("rows")[:20],
        "stale": scores_are_stale(),
    }
    try:
        form = context["form"] = WhatIfForm(
            given if "quarter" in given else _first_question(segment, Policy.current())
        )
        if form.is_valid():
            rows, planner = compare(**form.cleaned_data)
            if request.method == "POST":
                name = (
                    typed_name(request.POST.get("name", ""))
                    or f"{segment} {form.cleaned_data['quarter']}"
                )
                saved = Scenario.objects.create(
                    name=name,
                    question=form.cleaned_data,
                    rows=rows,
                    model_set=planner.model_set,
                    created_by=request.user,
                )
                messages.success(
                    request,
                    _("The scenario is saved. You can export it, or adopt one of its rows."),
                )
                return redirect("scenario", saved.pk)
            context |= presentation.comparison(rows)
    except Refusal as refusal:
        context["refusal"] = str(refusal)
    return render(request, "strategy/what_if.html", context)


@allow(Role.DIRECTOR)
def scenario(request: Request, pk: int) -> HttpResponse:
    saved = get_object_or_404(Scenario, pk=pk)
    return render(
        request, "strategy/scenario.html", {"scenario": saved} | presentation.comparison(saved.rows)
    )


@allow(Role.DIRECTOR)
def export(request: Request, pk: int, form: str) -> HttpResponseBase:
    saved = get_object_or_404(Scenario, pk=pk)
    events.record(request.user, "export", f"scenario {pk}", form)
    return tables.download(presentation.sheets(saved, Policy.current()), f"scenario-{pk}", form)


@allow(Role.DIRECTOR)
@require_POST
def adopt(request: Request, pk: int) -> HttpResponse:
    saved = get_object_or_404(Scenario, pk=pk)
    if not (
        row := {str(at): row for at, row in enumerate(saved.rows)}.get(request.POST.get("row", ""))
    ):
        raise Refusal(_("Choose a row to adopt."))
    values = {
        "strategy": row["strategy"],
        "capacity": row["capacity"],
        "threshold": Policy.current().currency.minor(row["threshold"]),
    }
    change_policy(
        request.user,
        **{f"{saved.question['segment'].lower()}_{name}": value for name, value in values.items()},
    )
    events.record(request.user, "adopt", f"scenario {pk}", saved.name)
    messages.success(request, _("Adopted. Heads of department now start from these values."))
    return redirect("rules")


@allow(Role.DIRECTOR)
def rules(request: Request) -> HttpResponse:
    policy = Policy.current()
    form = RulesForm(request.POST or None, policy)
    if form.is_valid():
        change_policy(request.user, **policy.stored(form.cleaned_data))
        messages.success(request, _("The rules are saved."))
        return redirect("rules")
    return render(request, "strategy/rules.html", {"form": form})


@allow(Role.DIRECTOR)
def outcomes(request: Request) -> HttpResponse:
    segment, policy = _segment(request.GET), Policy.current()
    plans = results.against_forecast(segment, policy)
    labels = [f"{row['plan'].quarter} ({row['plan']})" for row in plans]
    expected, low, high = ([row["forecast"][at] for row in plans] for at in range(3))
    traces = [
        charts.bars(_("Forecast"), labels, expected, **charts.whiskers(expected, low, high)),
        charts.bars(_("Recovered"), labels, [row["actual"] for row in plans]),
    ]
    context = {
        "segment": segment,
        "segments": Segment.choices,
        "plans": plans,
        "forecast_chart": charts.figure(
            traces, charts.axis(type="category"), charts.axis(policy.currency_code)
        ),
        "sources": results.by_source(segment, policy),
        "population": results.under_reporting(segment, policy),
    }
    return render(request, "strategy/results.html", context)
