"""The analyst's pages for database sources."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.access import Request, allow
from apps.core.models import Role
from apps.intake.forms import SourceForm
from apps.intake.models import Source
from apps.jobs import queue
from apps.jobs.models import Job


@allow(Role.ANALYST)
def source(request: Request, pk: int | None = None) -> HttpResponse:
    edited = get_object_or_404(Source, pk=pk) if pk else None
    if edited and "delete" in request.POST:
        events.record(request.user, "delete source", edited, edited.query)
        edited.delete()
        messages.success(request, _("The source is deleted. What it loaded stays."))
        return redirect("data")
    form = SourceForm(request.POST or None, instance=edited)
    if not form.is_valid():
        runs = Job.objects.filter(kind="pull", parameters__source=pk)[:10] if pk else []
        return render(request, "intake/source.html", {"form": form, "edited": edited, "runs": runs})
    trial = {"source": form.keep(request.user).pk, "dry_run": True, "skip_invalid": True}
    if "check" in request.POST:
        return redirect("job", queue.submit("pull", trial, request.user).pk)
    messages.success(request, _("The source is saved."))
    return redirect("data")
