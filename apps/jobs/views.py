"""Watching and cancelling jobs."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.access import Request, allow
from apps.core.errors import Refusal
from apps.core.guard import Guard, guarded, token_for
from apps.core.listing import listing
from apps.core.models import Role
from apps.jobs import queue
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job

WATCHERS = (Role.ANALYST, Role.DIRECTOR)


def _jobs(request: Request) -> QuerySet[Job]:
    """An analyst sees every job, and a director those that they asked for."""
    whole = Job.objects.filter(parent=None).select_related("created_by")
    return whole if request.user.role == Role.ANALYST else whole.filter(created_by=request.user)


@allow(*WATCHERS)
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
    if target:
        return redirect(target)
    form_page = KINDS[found.kind].form_page
    context = {
        "job": found,
        "token": token_for(found.is_live),
        "form_url": f"{reverse(form_page)}?again={pk}" if form_page else "",
    }
    return render(request, "jobs/job.html", context)


@allow(*WATCHERS)
@guarded(lambda request, pk: get_object_or_404(_jobs(request), pk=pk).is_live)
def cancel(request: Request, guard: Guard, pk: int) -> HttpResponse:
    found = get_object_or_404(_jobs(request), pk=pk)
    if not guard.accepts():
        return redirect("job", pk)
    with guard.saving():
        if not queue.cancel(found):
            raise Refusal(_("The job had already ended, so it was not cancelled."))
        events.record(request.user, "cancel job", f"job {pk}", found.title)
        return guard.done(_("The job is cancelled."), "job", pk)


def start(request: Request, guard: Guard, kind: str, parameters: dict[str, Any]) -> HttpResponse:
    """What a form does that starts a job: it queues it once, and leads to its page."""
    with guard.saving():
        return guard.done("", "job", queue.submit(kind, parameters, request.user).pk)


def asked_before(request: Request, kind: str) -> dict[str, Any]:
    """The parameters of the job that `?again=` names, so that its form starts from them."""
    number = request.GET.get("again", "")
    if not (number.isdecimal() and len(number) < 15):
        return {}
    earlier = _jobs(request).filter(pk=int(number), kind=kind).first()
    return earlier.parameters if earlier else {}
