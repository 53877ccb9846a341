"""The cases that a controller is assigned, from opening to outcome."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.casework.auditing import OpeningForm, OutcomeForm
from apps.casework.models import Note
from apps.casework.trail import remember
from apps.core.access import OFFICERS, Request, allow
from apps.core.forms import ReasonForm
from apps.core.guard import Guard, guarded
from apps.core.listing import listing
from apps.core.models import Policy, Role
from apps.core.years import written_years
from apps.planning.models import Case, Plan
from apps.planning.progress import record_audit, take_back_audit
from apps.planning.visibility import cases_of
from apps.register.models import Audit, Outcome


@allow(Role.CONTROLLER)
def my_cases(request: Request) -> HttpResponse:
    done = "closed" in request.GET
    cases = cases_of(request.user).filter(
        assignee=request.user, state__in=[Case.State.CLOSED] if done else Case.LIVE
    )
    cases = cases.select_related("taxpayer__office", "plan").prefetch_related("audits")
    sorts = {"expires": "expires_on", "expected": "expected", "name": "name"}
    rows = listing(request, cases, sorts, "-expected")
    remember(request, [(case.taxpayer_id, case.years[-1]) for case in rows.rows])
    return render(request, "casework/my_cases.html", {"rows": rows, "done": done})


def _case(request: Request, pk: int) -> Case:
    """The assigned controller records an audit; so may a head, for a colleague who has left."""
    cases = cases_of(request.user).listed().filter(plan__state=Plan.State.APPROVED)
    if request.user.role == Role.CONTROLLER:
        cases = cases.filter(assignee=request.user)
    return get_object_or_404(cases.select_related("taxpayer__office", "plan"), pk=pk)


def _version(request: Request, pk: int) -> object:
    """Revising an audit writes all its rows afresh, so their ids tell its revisions apart."""
    case = _case(request, pk)
    rows = Outcome.objects.filter(audit__cases=case).order_by("pk").values_list("pk", flat=True)
    return case.state, list(rows)


def _record(
    request: Request, guard: Guard, case: Case, audit: Audit | None, form: OpeningForm | OutcomeForm
) -> HttpResponse:
    if not guard.accepts(form):
        context = {"case": case, "taxpayer": case.taxpayer, "audit": audit, "form": form}
        return render(request, "casework/record.html", context)
    with guard.saving():
        record_audit(case, audit, form.rows(), request.user)
        said = _("The outcome is recorded. The next training will learn from it.")
        return guard.done(said if audit else _("The audit is open."), "firm", case.taxpayer_id)


def _not_now(request: Request, case: Case) -> HttpResponse:
    messages.info(request, _("This case is %s.") % case.get_state_display().lower())
    return redirect("firm", case.taxpayer_id)


@allow(*OFFICERS)
@guarded(_version)
def open_case(request: Request, guard: Guard, pk: int) -> HttpResponse:
    case = _case(request, pk)
    if case.state not in Case.NOT_OPENED:
        return _not_now(request, case)
    return _record(request, guard, case, None, OpeningForm(request.POST or None, case))


def _audit_of(request: Request, case: Case) -> Audit | None:
    """`?audit=` names the audit, where a case has several."""
    audits = {str(audit.pk): audit for audit in case.audits.order_by("pk")}
    return audits.get(request.GET.get("audit", next(iter(audits), "")))


@allow(*OFFICERS)
@guarded(_version)
def record_outcome(request: Request, guard: Guard, pk: int) -> HttpResponse:
    case = _case(request, pk)
    if not (audit := _audit_of(request, case)):
        return _not_now(request, case)
    return _record(request, guard, case, audit, OutcomeForm(request.POST or None, case, audit))


@allow(*OFFICERS)
@guarded(_version)
def take_back(request: Request, guard: Guard, pk: int) -> HttpResponse:
    case, form = _case(request, pk), ReasonForm(request.POST or None)
    if not (audit := _audit_of(request, case)):
        return _not_now(request, case)
    if not guard.accepts(form):
        context = {"taxpayer": case.taxpayer, "audit": audit, "form": form}
        return render(request, "casework/take_back.html", context)
    reason, amount = form.cleaned_data["reason"], audit.recovery
    trace = _("The audit of %(years)s (recovery: %(amount)s) was taken back: %(reason)s") % {
        "years": written_years(audit.years),
        "amount": _("none yet") if amount is None else Policy.current().currency.written(amount),
        "reason": reason,
    }
    with guard.saving():
        take_back_audit(audit, reason, request.user)
        Note.objects.create(taxpayer=case.taxpayer, text=trace, made_by=request.user)
        return guard.done(_("The audit is taken back."), "firm", case.taxpayer_id)
