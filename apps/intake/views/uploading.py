"""Uploading files, and matching their columns to ours."""

import io

from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core import events, tables
from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.forms import typed_name
from apps.core.guard import Guard, guarded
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
@guarded()
def upload(request: Request, guard: Guard) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if not guard.accepts(form):
        return render(request, "intake/upload.html", {"form": form})
    given = form.cleaned_data
    files = [uploads.keep(file.name, file.size, file) for file in given["chosen"]]
    with guard.saving():
        kept = Upload.objects.create(
            kind=given["kind"],
            files=files,
            mapping=given["mapping"].text if given["mapping"] else "",
            created_by=request.user,
        )
        return guard.done("", "job", queue.submit("peek", {"upload": kept.pk}, request.user).pk)


def _saved_under(request: Request, upload: Upload) -> SavedMapping | None:
    name = typed_name(request.POST.get("save_as", ""))
    return SavedMapping.objects.filter(kind=upload.kind, name=name).first()


def _save_mapping(request: Request, upload: Upload, text: str) -> str:
    if not (name := typed_name(request.POST.get("save_as", ""))):
        return ""
    taken = _saved_under(request, upload)
    if taken and taken.text != text and request.POST.get("replace") != name:
        raise Refusal(
            _(
                "There is already a mapping named “%s”. Choose another name, or tick the box to "
                "replace it."
            )
            % name
        )
    SavedMapping.objects.update_or_create(kind=upload.kind, name=name, defaults={"text": text})
    events.record(request.user, "save mapping", name, text)
    return _("The mapping is saved as “%s”.") % name


def _apply(request: Request, guard: Guard, upload: Upload, text: str) -> HttpResponse:
    before, after = (Mapping.parse(each, upload.kind) for each in (upload.mapping, text))
    with guard.saving():
        said = _save_mapping(request, upload, text)
        upload.mapping, upload.suggested = text, []
        upload.save()
        if "check" in request.POST:
            trial = uploads.import_parameters(upload, dry_run=True, skip_invalid=True)
            return guard.done(said, "job", queue.submit("import", trial, request.user).pk)
        if (after.encoding, after.sheets) != (before.encoding, before.sheets):
            peek = queue.submit("peek", {"upload": upload.pk}, request.user)
            return guard.done(said, "job", peek.pk)
        return guard.done(said, "columns", upload.pk)


@allow(Role.ANALYST)
@guarded(lambda request, pk: get_object_or_404(Upload, pk=pk).mapping)
def columns(request: Request, guard: Guard, pk: int) -> HttpResponse:
    own = get_object_or_404(Upload, pk=pk, suggested__isnull=False)
    mapping, examples = Mapping.parse(own.mapping, own.kind), preview.examples(own)
    as_text = "as_text" in request.POST
    if as_text and guard.accepts():
        return _apply(request, guard, own, request.POST.get("text", ""))
    form = MappingForm(None if as_text else request.POST or None, own.kind, mapping, list(examples))
    if guard.accepts(form):
        return _apply(request, guard, own, form.text)
    context = {
        "upload": own,
        "form": form,
        "taken": _saved_under(request, own),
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
    return FileResponse(
        io.BytesIO(saved.text.encode()), as_attachment=True, filename=f"mapping-{pk}.toml"
    )


@allow(Role.ANALYST)
@guarded(lambda request, pk: get_object_or_404(SavedMapping, pk=pk).text)
def delete_mapping(request: Request, guard: Guard, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedMapping, pk=pk)
    if not guard.accepts():
        return render(request, "intake/delete.html", {"name": saved.name, "text": saved.text})
    with guard.saving():
        events.record(request.user, "delete mapping", saved.name, saved.text)
        saved.delete()
        return guard.done(_("The mapping is deleted."), "data")
