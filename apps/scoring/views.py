"""The analyst's pages for training, reading and promoting model sets."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.access import Request, allow
from apps.core.guard import Guard, guarded, token_for
from apps.core.listing import listing
from apps.core.models import Policy, Role
from apps.jobs.models import Job
from apps.jobs.views import asked_before, start
from apps.scoring import presentation
from apps.scoring.cautions import guessing_warnings, withdrawn_lessons
from apps.scoring.forms import ScheduleForm, TrainingForm
from apps.scoring.models import Backtest, ModelSet, Schedule
from apps.scoring.monitoring import kept_drift
from apps.scoring.promotion import leak_warnings, promotion
from apps.scoring.training_records import current_report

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


def _version_of_schedule(request: Request) -> object:
    return ScheduleForm(instance=Schedule.current()).stored_values()


def _models_page(request: Request, form: ScheduleForm) -> HttpResponse:
    active = ModelSet.active()
    context = {
        "rows": listing(
            request,
            ModelSet.objects.select_related("created_by"),
            {"number": "pk"},
            "-number",
            rows=10,
        ),
        "active": active,
        "cautions": withdrawn_lessons(active) if active else [],
        "form": form,
        "token": token_for(_version_of_schedule(request)),
    }
    return render(request, "scoring/model_sets.html", context)


@allow(*READERS)
def model_sets(request: Request) -> HttpResponse:
    return _models_page(request, ScheduleForm(instance=Schedule.current()))


def _as_typed(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"exclude": ", ".join(options.get("exclude", []))}


@allow(Role.ANALYST)
@guarded()
def train(request: Request, guard: Guard) -> HttpResponse:
    active = ModelSet.active()
    initial = _as_typed(asked_before(request, "train").get("options") or {})
    form = TrainingForm(request.POST or None, initial=initial | request.GET.dict())
    if guard.accepts(form):
        return start(request, guard, "train", form.parameters())
    context = {"form": form, "first": active is None, "active": active}
    if active:
        typed = _as_typed(active.options)
        # An unticked box must be left out of the address, since any text there would tick it.
        chosen = {name: typed[name] for name in form.fields if typed.get(name)}
        context["as_active"] = urlencode(chosen)
    return render(request, "scoring/train.html", context)


@allow(Role.ANALYST)
@guarded(_version_of_schedule)
def schedule(request: Request, guard: Guard) -> HttpResponse:
    form = ScheduleForm(request.POST or None, instance=Schedule.current())
    if not guard.accepts(form):
        return _models_page(request, form)
    with guard.saving():
        form.instance.last_run = timezone.now()
        form.save()
        events.record(request.user, "schedule training", detail=str(form.cleaned_data))
        return guard.done(_("The schedule is saved."), "model-sets")


@allow(*READERS)
def model_set(request: Request, pk: int) -> HttpResponse:
    shown, active = get_object_or_404(ModelSet, pk=pk), ModelSet.active()
    segments = [segment for segment, _report in presentation.in_order(shown.report["segments"])]
    name = request.GET["segment"] if request.GET.get("segment") in segments else segments[0]
    context = {
        "model_set": shown,
        "active_set": active,
        "promoting": _promotion_of(pk),
        "leaks": leak_warnings(shown),
        "cautions": withdrawn_lessons(shown),
        "guessing": guessing_warnings(shown),
        "segment": name,
        "segments": segments,
        "comparison": presentation.comparison(shown, active, name),
    }
    report = presentation.segment_report(current_report(shown, name, Policy.current()))
    return render(request, "scoring/model_set.html", context | report)


@allow(*READERS)
def model_drift(request: Request, pk: int) -> HttpResponse:
    found = kept_drift(get_object_or_404(ModelSet, pk=pk)).get(request.GET.get("segment", "SME"))
    return render(request, "scoring/drift.html", {"drift": found})


def _version_of_promotion(request: Request, pk: int) -> object:
    """The set that it would replace, and any promotion that is under way."""
    under_way = Job.objects.filter(
        kind="score", state__in=Job.LIVE, parameters__has_key="model_set"
    )
    return getattr(ModelSet.active(), "pk", None), list(under_way.values_list("pk", flat=True))


@allow(Role.ANALYST)
@guarded(_version_of_promotion)
def promote(request: Request, guard: Guard, pk: int) -> HttpResponse:
    chosen = get_object_or_404(ModelSet, pk=pk)
    if not guard.accepts():
        context = {
            "cautions": withdrawn_lessons(chosen),
            "promoting": _promotion_of(pk),
            "model_set": chosen,
            "active": ModelSet.active(),
            "leaks": leak_warnings(chosen),
            "guessing": guessing_warnings(chosen),
            "comparisons": presentation.comparisons(chosen, ModelSet.active()),
        }
        return render(request, "scoring/promote.html", context)
    parameters = promotion(chosen, accept_leaks="accept_leaks" in request.POST)
    return start(request, guard, "score", parameters)


@allow(*READERS)
@guarded()
def backtest(request: Request, guard: Guard) -> HttpResponse:
    if guard.accepts():
        return start(request, guard, "backtest", {})
    latest = Backtest.objects.first()
    segments = (
        [
            (name, presentation.segment_backtest(own, latest.summary["curve_grid"]))
            for name, own in presentation.in_order(latest.summary["segments"])
        ]
        if latest
        else []
    )
    context = {"backtest": latest, "segments": segments}
    return render(request, "scoring/backtest.html", context)
