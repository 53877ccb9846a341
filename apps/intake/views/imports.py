"""What was imported, and each import before and after it is loaded."""

import io
from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core import events, files
from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.guard import Guard, guarded, token_for
from apps.core.listing import listing
from apps.core.models import Role
from apps.intake import fields
from apps.intake.models import Kind, SavedMapping, Source, Upload
from apps.intake.withdrawal import preview
from apps.jobs.models import Job
from apps.jobs.views import start
from apps.planning.models import Plan
from apps.register.models import Audit, Batch, Declaration
from apps.scoring.models import ModelSet


def url_of_summary(job: Job) -> str | None:
    return (
        reverse("import-summary", args=[job.pk])
        if "files" in job.result and job.state in (Job.State.DONE, Job.State.FAILED)
        else None
    )


def url_of_withdrawn(job: Job) -> str | None:
    return reverse("batch", args=[job.parameters["batch"]]) if job.state == Job.State.DONE else None


@allow(Role.ANALYST)
def data(request: Request) -> HttpResponse:
    steps = [
        (
            Declaration.objects.published().exists(),
            _("Load declarations"),
            reverse("upload"),
            _("Several years of them, audited or not."),
        ),
        (
            Audit.objects.exists(),
            _("Load audit outcomes"),
            reverse("upload") + "?kind=outcomes",
            _("Closed audits, including those that found nothing."),
        ),
        (
            ModelSet.active() is not None,
            _("Train a model"),
            reverse("train"),
            _("It then scores every declaration."),
        ),
        (
            Plan.objects.exists(),
            _("Build a first list"),
            reverse("build-plan"),
            _("A head of department submits it, and a director approves."),
        ),
    ]
    loaded = Batch.objects.exclude(state=Batch.State.LOADING).select_related("created_by")
    context = {
        "steps": steps,
        "next_step": next((title for done, title, _url, _text in steps if not done), None),
        "rows": listing(request, loaded, {"number": "pk"}, "-number"),
        "kinds": Kind.choices,
        "mappings": SavedMapping.objects.all(),
        "sources": Source.objects.all(),
        "doubts": Audit.objects.exclude(doubt="").count(),
    }
    return render(request, "intake/data.html", context)


def _summary_context(summary: dict[str, Any]) -> dict[str, Any]:
    totals = summary["totals"]
    names = [name for name in fields.COLUMNS[summary["kind"]] if name in totals]
    return {
        "summary": summary,
        "totals": [
            (name, f"{Decimal(totals[name]['total']):,f}", totals[name]["empty"]) for name in names
        ],
    }


def _summary_page(request: Request, pk: int, token: str) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, result__has_key="files")
    context = {
        "job": job,
        "upload": Upload.objects.filter(pk=job.parameters.get("upload")).first(),
        "token": token,
    }
    return render(request, "intake/summary.html", context | _summary_context(job.result))


def _version_of_check(request: Request, pk: int) -> object:
    """A source may have been edited since the check, and would then load other rows."""
    checked = get_object_or_404(Job, pk=pk, result__has_key="files")
    source = Source.objects.filter(pk=checked.parameters.get("source"))
    return list(source.values_list("kind", "variable", "query", "mapping"))


@allow(Role.ANALYST)
def summary(request: Request, pk: int) -> HttpResponse:
    return _summary_page(request, pk, token_for(_version_of_check(request, pk)))


@allow(Role.ANALYST)
@guarded(_version_of_check)
def load(request: Request, guard: Guard, pk: int) -> HttpResponse:
    """Load with exactly the files and mapping that this summary came from."""
    if not guard.accepts():
        return _summary_page(request, pk, guard.new_token())
    checked = get_object_or_404(Job, pk=pk, result__has_key="files", parameters__dry_run=True)
    if (
        "upload" in checked.parameters
        and not Upload.objects.filter(pk=checked.parameters["upload"]).exists()
    ):
        raise Refusal(_("These files are no longer kept. Upload them again."))
    since = Q(published_at__gt=checked.started_at) | Q(withdrawn_at__gt=checked.started_at)
    if Batch.objects.filter(since).exists():
        messages.warning(
            request,
            _(
                "Nothing was loaded yet. Imports have changed the register since that check, so "
                "the rows are checked again."
            ),
        )
        return start(request, guard, checked.kind, checked.parameters)
    options = {"dry_run": False, "skip_invalid": "skip_invalid" in request.POST}
    return start(request, guard, checked.kind, checked.parameters | options)


@allow(Role.ANALYST)
def rejects(request: Request, pk: int, position: int) -> HttpResponseBase:
    if not (content := files.get(f"rejects/{pk}/{position}")):
        raise Http404
    events.record(request.user, "export", f"job {pk}", "rejected rows")
    return FileResponse(
        io.BytesIO(content), as_attachment=True, filename=f"rejects-{pk}-{position + 1}.csv"
    )


@allow(Role.ANALYST)
def batch(request: Request, pk: int) -> HttpResponse:
    own = get_object_or_404(Batch.objects.exclude(state=Batch.State.LOADING), pk=pk)
    return render(request, "intake/summary.html", {"batch": own} | _summary_context(own.summary))


def _version_of_import(request: Request, pk: int) -> object:
    """Which of its rows stay depends on the other imports."""
    return list(Batch.objects.exclude(state=Batch.State.LOADING).values_list("pk", "state"))


@allow(Role.ANALYST)
@guarded(_version_of_import)
def withdraw(request: Request, guard: Guard, pk: int) -> HttpResponse:
    found = get_object_or_404(Batch.objects.exclude(state=Batch.State.LOADING), pk=pk)
    if found.state == Batch.State.WITHDRAWN:
        return redirect("batch", pk)
    if guard.accepts():
        return start(request, guard, "withdraw", {"batch": pk})
    context = {
        "batch": found,
        "trained_since": ModelSet.objects.filter(created_at__gt=found.created_at).exists(),
        "holders": preview.imports_with_the_same_rows(found),
        "forgetful": preview.later_imports_without_a_full_journal(found),
        "source": Source.objects.filter(pulls__batch=found).exclude(every_hours=0).first(),
    }
    return render(request, "intake/withdraw.html", context)


@allow(Role.ANALYST, Role.HEAD)
def doubts(request: Request) -> HttpResponse:
    """The audits whose rows the upgrade from release 0.1.1 could not group with certainty."""
    audits = restrict(Audit.objects.exclude(doubt=""), request.user).select_related("taxpayer")
    rows = listing(request, audits, {"number": "pk"}, "number", rows=50)
    return render(request, "intake/doubts.html", {"rows": rows})
