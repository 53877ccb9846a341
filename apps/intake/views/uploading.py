"""Uploading files, and matching their columns to ours."""

import io

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core import tables
from apps.core.access import Request, allow
from apps.core.forms import typed_name
from apps.core.models import Policy, Role
from apps.intake import fields, preview, uploads
from apps.intake.checks import blank_table
from apps.intake.forms import UploadForm
from apps.intake.mapping import Mapping
from apps.intake.mapping_form import MappingForm
from apps.intake.models import SavedMapping, Upload
from apps.jobs import queue
from apps.jobs.models import Job


def url_of_columns(job: Job) -> str | None:
    return (
        reverse("columns", args=[job.parameters["upload"]]) if job.state == Job.State.DONE else None
    )


@allow(Role.ANALYST)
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
    if name := typed_name(request.POST.get("save_as", "")):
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


@allow(Role.ANALYST)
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


@allow(Role.ANALYST)
def template(request: Request, kind: str, form: str) -> HttpResponseBase:
    if kind not in fields.KINDS or form not in tables.FORMATS:
        raise Http404
    return tables.download({kind: blank_table(kind)}, kind, form)


@allow(Role.ANALYST)
def saved_mapping(request: Request, pk: int) -> HttpResponseBase:
    saved = get_object_or_404(SavedMapping, pk=pk)
    if request.method == "POST":
        saved.delete()
        messages.success(request, _("The mapping is deleted."))
        return redirect("data")
    return FileResponse(
        io.BytesIO(saved.text.encode()), as_attachment=True, filename=f"mapping-{pk}.toml"
    )
