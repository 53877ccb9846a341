"""What was imported, and each import before and after it is loaded."""

import io
from decimal import Decimal
from typing import Any

from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import events, files
from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.listing import listing
from apps.core.models import Role
from apps.intake import fields
from apps.intake.models import Kind, SavedMapping, Source, Upload
from apps.jobs import queue
from apps.jobs.models import Job
from apps.planning.models import Plan
from apps.register.models import Audit, Batch, Declaration
from apps.scoring.models import ModelSet


def url_of_summary(job: Job) -> str | None:
    return (
        reverse("import-summary", args=[job.pk])
        if "files" in job.result and job.state in (Job.State.DONE, Job.State.FAILED)
        else None
    )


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
            Audit.objects.published().exists(),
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


@allow(Role.ANALYST)
def summary(request: Request, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, result__has_key="files")
    context = {"job": job, "upload": Upload.objects.filter(pk=job.parameters.get("upload")).first()}
    return render(request, "intake/summary.html", context | _summary_context(job.result))


@allow(Role.ANALYST)
@require_POST
def load(request: Request, pk: int) -> HttpResponse:
    """Load with exactly the files and mapping that this summary came from."""
    checked = get_object_or_404(Job, pk=pk, result__has_key="files", parameters__dry_run=True)
    if (
        "upload" in checked.parameters
        and not Upload.objects.filter(pk=checked.parameters["upload"]).exists()
    ):
        raise Refusal(_("These files are no longer kept. Upload them again."))
    parameters = checked.parameters | {
        "dry_run": False,
        "skip_invalid": "skip_invalid" in request.POST,
    }
    return redirect("job", queue.submit(checked.kind, parameters, request.user).pk)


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


@allow(Role.ANALYST)
def withdraw(request: Request, pk: int) -> HttpResponse:
    own = get_object_or_404(Batch, pk=pk, state=Batch.State.PUBLISHED)
    if request.method == "POST":
        return redirect("job", queue.submit("withdraw", {"batch": pk}, request.user).pk)
    return render(
        request,
        "intake/withdraw.html",
        {
            "batch": own,
            "trained_since": ModelSet.objects.filter(created_at__gt=own.created_at).exists(),
        },
    )
