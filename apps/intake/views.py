"""The analyst's way in: upload, match the columns, read the summary, load."""

import io
from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import events, files, tables
from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.listing import listing
from apps.core.models import Policy, Role
from apps.intake import fields, preview, uploads
from apps.intake.checks import blank_table
from apps.intake.forms import UploadForm
from apps.intake.mapping import Mapping
from apps.intake.mapping_form import MappingForm
from apps.intake.models import Kind, SavedMapping, Source, Upload
from apps.jobs import queue
from apps.jobs.models import Job
from apps.planning.models import Plan
from apps.register.models import Audit, Batch, Declaration
from apps.scoring.models import ModelSet

analyst = allow(Role.ANALYST)


def url_of_summary(job: Job) -> str | None:
    return (
        reverse("import-summary", args=[job.pk])
        if "files" in job.result and job.state in (Job.State.DONE, Job.State.FAILED)
        else None
    )


def url_of_columns(job: Job) -> str | None:
    return (
        reverse("columns", args=[job.parameters["upload"]]) if job.state == Job.State.DONE else None
    )


@analyst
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


@analyst
def upload(request: Request) -> HttpResponse:
    posted = request.method == "POST"
    form = (
        UploadForm(request.POST, request.FILES)
        if posted
        else UploadForm(initial=request.GET.dict())
    )
    if not form.is_valid():
        return render(request, "intake/upload.html", {"form": form})
    given = form.cleaned_data
    kept = Upload.objects.create(
        kind=given["kind"],
        files=[uploads.keep(file.name, file.size, file) for file in given["chosen"]],
        mapping=given["mapping"].text if given["mapping"] else "",
        created_by=request.user,
    )
    return redirect("job", queue.submit("peek", {"upload": kept.pk}, request.user).pk)


def _apply(request: Request, own: Upload, before: Mapping, text: str) -> HttpResponse:
    after = Mapping.parse(text, own.kind)
    own.mapping, own.suggested = text, []
    own.save()
    if name := " ".join(request.POST.get("save_as", "").replace("\0", "").split())[:100]:
        SavedMapping.objects.update_or_create(kind=own.kind, name=name, defaults={"text": text})
        messages.success(request, _("The mapping is saved as “%s”.") % name)
    if "check" in request.POST:
        return redirect(
            "job",
            queue.submit(
                "import",
                uploads.import_parameters(own, dry_run=True, skip_invalid=True),
                request.user,
            ).pk,
        )
    if (after.encoding, after.sheets) != (before.encoding, before.sheets):
        return redirect("job", queue.submit("peek", {"upload": own.pk}, request.user).pk)
    return redirect("columns", own.pk)


@analyst
def columns(request: Request, pk: int) -> HttpResponse:
    own = get_object_or_404(Upload, pk=pk, suggested__isnull=False)
    mapping, examples = Mapping.parse(own.mapping, own.kind), preview.examples(own)
    if "as_text" in request.POST:
        return _apply(request, own, mapping, request.POST.get("text", ""))
    form = MappingForm(request.POST or None, own.kind, mapping, list(examples))
    if form.is_valid():
        return _apply(request, own, mapping, form.text)
    context = {
        "upload": own,
        "form": form,
        "columns": [
            (*row, examples[row[0]], row[0] in (own.suggested or []))
            for row in form.column_fields()
        ],
        "read": preview.as_read(own, Policy.current()),
    }
    return render(request, "intake/columns.html", context)


def _summary_context(summary: dict[str, Any]) -> dict[str, Any]:
    totals = summary["totals"]
    names = [name for name in fields.COLUMNS[summary["kind"]] if name in totals]
    return {
        "summary": summary,
        "totals": [
            (name, f"{Decimal(totals[name]['total']):,f}", totals[name]["empty"]) for name in names
        ],
    }


@analyst
def summary(request: Request, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, result__has_key="files")
    context = {"job": job, "upload": Upload.objects.filter(pk=job.parameters.get("upload")).first()}
    return render(request, "intake/summary.html", context | _summary_context(job.result))


@analyst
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


@analyst
def rejects(request: Request, pk: int, position: int) -> HttpResponseBase:
    if not (content := files.get(f"rejects/{pk}/{position}")):
        raise Http404
    events.record(request.user, "export", f"job {pk}", "rejected rows")
    return FileResponse(
        io.BytesIO(content), as_attachment=True, filename=f"rejects-{pk}-{position + 1}.csv"
    )


@analyst
def batch(request: Request, pk: int) -> HttpResponse:
    own = get_object_or_404(Batch.objects.exclude(state=Batch.State.LOADING), pk=pk)
    return render(request, "intake/summary.html", {"batch": own} | _summary_context(own.summary))


@analyst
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


@analyst
def template(request: Request, kind: str, form: str) -> HttpResponseBase:
    if kind not in fields.KINDS or form not in tables.FORMATS:
        raise Http404
    return tables.download({kind: blank_table(kind)}, kind, form)


@analyst
def saved_mapping(request: Request, pk: int) -> HttpResponseBase:
    saved = get_object_or_404(SavedMapping, pk=pk)
    if request.method == "POST":
        saved.delete()
        messages.success(request, _("The mapping is deleted."))
        return redirect("data")
    return FileResponse(
        io.BytesIO(saved.text.encode()), as_attachment=True, filename=f"mapping-{pk}.toml"
    )
