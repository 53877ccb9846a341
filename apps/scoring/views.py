"""The analyst's pages for training, reading and promoting model sets."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import events
from apps.core.access import Request, allow
from apps.core.listing import listing
from apps.core.models import Role
from apps.jobs import queue
from apps.jobs.models import Job
from apps.scoring import presentation
from apps.scoring.forms import ScheduleForm, TrainingForm
from apps.scoring.models import Backtest, ModelSet, Schedule
from apps.scoring.monitoring import kept_drift
from apps.scoring.promotion import guessing_warnings, leak_warnings, promotion

READERS = (Role.ANALYST, Role.DIRECTOR)


def _promotion_of(pk: int) -> Job | None:
    return Job.objects.filter(kind="score", state__in=Job.LIVE, parameters__model_set=pk).first()


def url_of_model_set(job: Job) -> str | None:
    """A training leads to its report, by way of the scoring that promotes it, if there is one."""
    if job.state != Job.State.DONE or not (job.kind == "train" or job.parameters.get("model_set")):
        return None
    if promoting := _promotion_of(job.result["model_set"]):
        return reverse("job", args=[promoting.pk])
    return reverse("model-set", args=[job.result["model_set"]])


def url_of_backtest(job: Job) -> str | None:
    return reverse("backtest") if job.state == Job.State.DONE else None


@allow(*READERS)
def model_sets(request: Request) -> HttpResponse:
    context = {
        "rows": listing(
            request,
            ModelSet.objects.select_related("created_by"),
            {"number": "pk"},
            "-number",
            rows=10,
        ),
        "active": ModelSet.active(),
        "schedule": ScheduleForm(instance=Schedule.current()),
    }
    return render(request, "scoring/model_sets.html", context)


@allow(Role.ANALYST)
def train(request: Request) -> HttpResponse:
    active = ModelSet.active()
    initial = active.options | {"exclude": ", ".join(active.options["exclude"])} if active else {}
    form = TrainingForm(request.POST or None, initial=initial | request.GET.dict())
    if form.is_valid():
        return redirect("job", queue.submit("train", form.parameters(), request.user).pk)
    return render(request, "scoring/train.html", {"form": form, "first": active is None})


@allow(Role.ANALYST)
@require_POST
def schedule(request: Request) -> HttpResponse:
    form = ScheduleForm(request.POST, instance=Schedule.current())
    if form.is_valid():
        form.instance.last_run = timezone.now()
        form.save()
        events.record(request.user, "schedule training", detail=str(form.cleaned_data))
        messages.success(request, _("The schedule is saved."))
    return redirect("model-sets")


@allow(*READERS)
def model_set(request: Request, pk: int) -> HttpResponse:
    shown, active = get_object_or_404(ModelSet, pk=pk), ModelSet.active()
    beside = active.report["segments"] if active and active != shown else {}
    segments = presentation.in_order(shown.report["segments"])
    name, report = next(
        (own for own in segments if own[0] == request.GET.get("segment")), segments[0]
    )
    context = {
        "model_set": shown,
        "active_set": active,
        "promoting": _promotion_of(pk),
        "leaks": leak_warnings(shown),
        "guessing": guessing_warnings(shown),
        "segment": name,
        "segments": [own for own, _report in segments],
    }
    return render(
        request,
        "scoring/model_set.html",
        context | presentation.segment_report(report, beside.get(name)),
    )


@allow(*READERS)
def model_drift(request: Request, pk: int) -> HttpResponse:
    found = kept_drift(get_object_or_404(ModelSet, pk=pk)).get(request.GET.get("segment", "SME"))
    return render(request, "scoring/drift.html", {"drift": found})


@allow(Role.ANALYST)
def promote(request: Request, pk: int) -> HttpResponse:
    chosen = get_object_or_404(ModelSet, pk=pk)
    if request.method != "POST":
        context = {
            "model_set": chosen,
            "active": ModelSet.active(),
            "leaks": leak_warnings(chosen),
            "guessing": guessing_warnings(chosen),
        }
        return render(request, "scoring/promote.html", context)
    parameters = promotion(chosen, accept_leaks="accept_leaks" in request.POST)
    return redirect("job", queue.submit("score", parameters, request.user).pk)


@allow(*READERS)
def backtest(request: Request) -> HttpResponse:
    if request.method == "POST":
        return redirect("job", queue.submit("backtest", {}, request.user).pk)
    latest = Backtest.objects.first()
    segments = (
        [
            (name, presentation.segment_backtest(own, latest.summary["curve_grid"]))
            for name, own in presentation.in_order(latest.summary["segments"])
        ]
        if latest
        else []
    )
    return render(request, "scoring/backtest.html", {"backtest": latest, "segments": segments})
