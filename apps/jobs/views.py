"""Watching and cancelling jobs."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import events
from apps.core.access import Request, allow
from apps.core.listing import listing
from apps.core.models import Role
from apps.jobs import queue
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job

WATCHERS = (Role.ANALYST, Role.DIRECTOR)


def _jobs(request: Request) -> QuerySet[Job]:
    whole = Job.objects.filter(parent=None).select_related("created_by")
    return whole if request.user.role == Role.ANALYST else whole.filter(created_by=request.user)


@allow(Role.ANALYST)
def jobs(request: Request) -> HttpResponse:
    rows = listing(request, _jobs(request), {"number": "pk"}, "-number")
    return render(
        request, "jobs/list.html", {"rows": rows, "live": any(job.is_live for job in rows.rows)}
    )


@allow(*WATCHERS)
def job(request: Request, pk: int) -> HttpResponse:
    """It follows the job, and then goes to the page of its result, if it has one."""
    found = get_object_or_404(_jobs(request), pk=pk)
    locate = KINDS[found.kind].result_url
    target = import_string(locate)(found) if locate and not found.is_live else None
    if "HX-Request" in request.headers and not found.is_live:
        return HttpResponse(status=204, headers={"HX-Redirect": target or request.path})
    return redirect(target) if target else render(request, "jobs/job.html", {"job": found})


@allow(*WATCHERS)
@require_POST
def cancel(request: Request, pk: int) -> HttpResponse:
    found = get_object_or_404(_jobs(request), pk=pk)
    if found.is_live:
        queue.cancel(found)
        events.record(request.user, "cancel job", f"job {pk}", found.title)
        messages.success(request, _("The job is cancelled."))
    return redirect("job", pk)
