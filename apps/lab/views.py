from typing import Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from apps.core import tables
from apps.core.access import Request, allow
from apps.core.guard import Guard, guarded
from apps.core.listing import listing
from apps.core.models import Role
from apps.jobs.models import Job
from apps.jobs.views import asked_before, start
from apps.lab import presentation, survey
from apps.lab.forms import ComparisonForm, FactorsForm, TableForm
from apps.lab.models import Experiment

PAGES = {"compare": "comparison", "factors": "factor-study"}


def url_of_experiment(job: Job) -> str | None:
    return (
        reverse(PAGES[job.kind], args=[job.result["experiment"]])
        if job.state == Job.State.DONE
        else None
    )


def _start(
    request: Request, guard: Guard, kind: str, form_class: type[TableForm], template: str
) -> HttpResponse:
    asked = asked_before(request, kind)
    initial = asked | asked.get("table", {}) | {"file": None}
    form = form_class(request.POST or None, request.FILES or None, initial=initial)
    if guard.accepts(form):
        return start(request, guard, kind, form.parameters())
    earlier = Experiment.objects.filter(kind=kind).select_related("created_by")
    rows = listing(request, earlier, {"number": "pk"}, "-number", rows=10)
    return render(request, template, {"form": form, "rows": rows, "page_name": PAGES[kind]})


def _context(kind: str, pk: int) -> dict[str, Any]:
    experiment = get_object_or_404(Experiment, pk=pk, kind=kind)
    return {"experiment": experiment, "result": experiment.result}


@allow(Role.ANALYST)
@guarded()
def lab(request: Request, guard: Guard) -> HttpResponse:
    return _start(request, guard, "compare", ComparisonForm, "lab/lab.html")


@allow(Role.ANALYST)
def comparison(request: Request, pk: int) -> HttpResponse:
    context = _context("compare", pk)
    return render(
        request, "lab/comparison.html", context | presentation.comparison(context["result"])
    )


@allow(Role.DIRECTOR, Role.ANALYST)
@guarded()
def factors(request: Request, guard: Guard) -> HttpResponse:
    return _start(request, guard, "factors", FactorsForm, "lab/factors.html")


@allow(Role.DIRECTOR, Role.ANALYST)
def factor_study(request: Request, pk: int) -> HttpResponse:
    context = _context("factors", pk)
    return render(
        request, "lab/factor_study.html", context | presentation.factor_study(context["result"])
    )


@allow(Role.DIRECTOR, Role.ANALYST)
def survey_template(request: Request) -> HttpResponseBase:
    return tables.download(survey.template(), "survey", "xlsx")
