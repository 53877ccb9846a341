"""The analyst's pages for database sources."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.access import Request, allow
from apps.core.guard import Guard, guarded
from apps.core.models import Role
from apps.intake.forms import SourceForm
from apps.intake.models import Source
from apps.jobs import queue
from apps.jobs.models import Job


def _version(request: Request, pk: int | None = None) -> object:
    return pk and SourceForm(instance=get_object_or_404(Source, pk=pk)).stored_values()


@allow(Role.ANALYST)
@guarded(_version)
def source(request: Request, guard: Guard, pk: int | None = None) -> HttpResponse:
    edited = get_object_or_404(Source, pk=pk) if pk else None
    form = SourceForm(request.POST or None, instance=edited)
    if not guard.accepts(form):
        runs = Job.objects.filter(kind="pull", parameters__source=pk)[:10] if pk else []
        return render(request, "intake/source.html", {"form": form, "edited": edited, "runs": runs})
    with guard.saving():
        trial = {"source": form.keep(request.user).pk, "dry_run": True, "skip_invalid": True}
        if "check" in request.POST:
            return guard.done("", "job", queue.submit("pull", trial, request.user).pk)
        return guard.done(_("The source is saved."), "data")


@allow(Role.ANALYST)
@guarded(_version)
def delete(request: Request, guard: Guard, pk: int) -> HttpResponse:
    found = get_object_or_404(Source, pk=pk)
    if not guard.accepts():
        return render(request, "intake/delete.html", {"name": found.name, "text": found.query})
    with guard.saving():
        events.record(request.user, "delete source", found, found.query)
        found.delete()
        return guard.done(_("The source is deleted. What it loaded stays."), "data")
