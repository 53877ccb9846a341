from datetime import date
from itertools import pairwise

import numpy as np
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.casework.auditing import OpeningForm, OutcomeForm
from apps.casework.dossier import Dossier
from apps.casework.models import Note
from apps.casework.queue import QueueFilter
from apps.core import events
from apps.core.access import SEE_TAXPAYERS, Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.listing import listing
from apps.core.models import Policy, Role
from apps.planning.decisions import decide
from apps.planning.models import Case, Decision
from apps.planning.visibility import cases_of
from apps.register.models import Taxpayer
from apps.scoring.models import ModelSet, Screening
from apps.scoring.upkeep import scores_are_stale

OFFICERS = (Role.CONTROLLER, Role.HEAD)
OTHER_MATCHES, REVIEWS_SHOWN = 10, 5


def _taxpayer(request: Request, pk: int) -> Taxpayer:
    return get_object_or_404(
        restrict(Taxpayer.objects.published(), request.user, "office").select_related("office"),
        pk=pk,
    )


def _remember(request: Request, listed: list[tuple[int, int]]) -> None:
    """The case page leads on to the next firm of the list last seen, or back to that list."""
    first_years = dict(reversed(listed))
    request.session["queue"] = [[firm, first_years[firm]] for firm in dict(listed)]
    request.session["queue_url"] = request.get_full_path()


def _awaiting_review(request: Request) -> QuerySet[Screening]:
    """Until an officer refers or dismisses the firm, or an approved plan lists it."""
    return restrict(Screening.objects.filter(awaits_review=True), request.user).select_related(
        "taxpayer"
    )


@allow(*SEE_TAXPAYERS)
def reviews(request: Request) -> HttpResponse:
    rows = listing(request, _awaiting_review(request), {"received": "pk"}, "-received")
    _remember(request, [(own.taxpayer_id, own.fiscal_year) for own in rows.rows])
    return render(request, "casework/reviews.html", {"rows": rows})


@allow(*SEE_TAXPAYERS)
def flagged(request: Request) -> HttpResponse:
    model_set = ModelSet.active()
    form = QueueFilter(request.GET, request.user, Policy.current(), model_set)
    rows = form.listing(request)
    firms = [score.taxpayer_id for score in rows.rows]
    decisions = {
        own.taxpayer_id: own for own in Decision.objects.filter(standing=True, taxpayer__in=firms)
    }
    live = Case.objects.filter(reserved=True, plan__state="approved", taxpayer__in=firms)
    planned = dict(live.values_list("taxpayer", "years"))
    unlisted = form.found[~np.isin(form.found, firms)][:OTHER_MATCHES].tolist()
    others = Taxpayer.objects.filter(pk__in=unlisted).select_related("office")
    waiting = _awaiting_review(request).order_by("-pk")
    _remember(request, [(score.taxpayer_id, score.fiscal_year) for score in rows.rows])
    context = {
        "form": form,
        "rows": rows,
        "scores": [
            (
                score,
                decisions.get(score.taxpayer_id),
                score.fiscal_year in planned.get(score.taxpayer_id, []),
            )
            for score in rows.rows
        ],
        "others": others,
        "reviews": [] if request.GET else waiting[:REVIEWS_SHOWN],
        "review_count": waiting.count,
        "model_set": model_set,
        "stale": scores_are_stale(),
        "filtered": any(request.GET.get(name) for name in form.fields),
    }
    return render(request, "casework/flagged.html", context)


def _next_in_queue(request: Request, pk: int) -> str | None:
    queue = request.session.get("queue", [])
    for (firm, _year), (following, year) in pairwise(queue):
        if firm == pk:
            return f"{reverse('firm', args=[following])}?year={year}"
    return None


@allow(*SEE_TAXPAYERS)
def firm(request: Request, pk: int) -> HttpResponse:
    taxpayer, year = _taxpayer(request, pk), request.GET.get("year", "")
    events.record(request.user, "view case", taxpayer.tin)
    context = {
        "taxpayer": taxpayer,
        "dossier": Dossier(
            taxpayer,
            request.user,
            Policy.current(),
            int(year) if year.isdecimal() and len(year) == 4 else None,
        ),
        "decision": taxpayer.decisions.filter(standing=True).select_related("made_by").first(),
        "is_officer": request.user.role in OFFICERS,
        "next": _next_in_queue(request, pk),
        "back": request.session.get("queue_url", reverse("flagged")),
        "first_open_year": date.today().year - Policy.current().expiry_years,
    }
    return render(request, "casework/firm.html", context)


@allow(*OFFICERS)
@require_POST
def act(request: Request, pk: int) -> HttpResponse:
    taxpayer, form, action = (
        _taxpayer(request, pk),
        ReasonForm(request.POST),
        request.POST.get("action"),
    )
    if not form.is_valid():
        raise Refusal(_("Write your note or reason first, in at most 2,000 characters."))
    text = form.cleaned_data["reason"]
    if action in (*Decision.Kind.values, "withdraw"):
        decide(taxpayer, None if action == "withdraw" else action, text, request.user)
        said = {
            "referral": _("Referred. It joins the next audit list for which it is eligible."),
            "dismissal": _("Dismissed. The ranking passes over it until it files a new year."),
        }
        messages.success(request, said.get(action or "", _("The decision is withdrawn.")))
        if action == "dismissal" and cases_of(request.user).filter(
            taxpayer=taxpayer, reserved=True
        ):
            messages.warning(
                request, _("Its case in a plan stands until a head of department removes it.")
            )
    else:
        Note.objects.create(taxpayer=taxpayer, text=text, made_by=request.user)
        messages.success(request, _("Your note is saved."))
    return redirect(f"{reverse('firm', args=[pk])}?{request.GET.urlencode()}")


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
    _remember(request, [(case.taxpayer_id, case.years[-1]) for case in rows.rows])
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
