"""The cases that a controller is assigned, from opening to outcome."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.casework.auditing import OpeningForm, OutcomeForm
from apps.casework.trail import remember
from apps.core.access import OFFICERS, Request, allow
from apps.core.errors import Refusal
from apps.core.listing import listing
from apps.core.models import Role
from apps.planning.models import Case
from apps.planning.visibility import cases_of


@allow(Role.CONTROLLER)
def my_cases(request: Request) -> HttpResponse:
    done = "closed" in request.GET
    states = [Case.State.CLOSED] if done else [Case.State.ASSIGNED, Case.State.OPENED]
    own = (
        cases_of(request.user)
        .filter(assignee=request.user, state__in=states)
        .select_related("taxpayer", "plan")
    )
    sorts = {"expires": "expires_on", "expected": "expected", "name": "name"}
    rows = listing(request, own, sorts, "-expected")
    remember(request, [(case.taxpayer_id, case.years[-1]) for case in rows.rows])
    return render(request, "casework/my_cases.html", {"rows": rows, "done": done})


def _record(
    request: Request, pk: int, form_class: type[OpeningForm], states: list[str], done: str
) -> HttpResponse:
    """The assigned controller records an audit; so may a head, for a colleague who has left."""
    cases = (
        cases_of(request.user)
        .filter(plan__state="approved")
        .select_related("taxpayer__office", "plan")
    )
    case = get_object_or_404(
        cases.filter(assignee=request.user) if request.user.role == Role.CONTROLLER else cases,
        pk=pk,
    )
    if case.state not in states:
        messages.info(request, _("This case is %s.") % case.get_state_display().lower())
        return redirect("firm", case.taxpayer_id)
    form = form_class(request.POST or None, case)
    if form.is_valid():
        try:
            form.save(request.user)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, done)
            return redirect("firm", case.taxpayer_id)
    context = {
        "case": case,
        "taxpayer": case.taxpayer,
        "form": form,
        "opening": form_class is OpeningForm,
    }
    return render(request, "casework/record.html", context)


@allow(*OFFICERS)
def open_case(request: Request, pk: int) -> HttpResponse:
    return _record(request, pk, OpeningForm, list(Case.NOT_OPENED), _("The audit is open."))


@allow(*OFFICERS)
def record_outcome(request: Request, pk: int) -> HttpResponse:
    return _record(
        request,
        pk,
        OutcomeForm,
        [Case.State.OPENED, Case.State.CLOSED],
        _("The outcome is recorded. The next training will learn from it."),
    )
