"""One firm's page, and an officer's notes and decisions on it."""

from datetime import date

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.casework.dossier import Dossier
from apps.casework.models import Note
from apps.casework.timeline import timeline
from apps.casework.trail import last_list, next_firm
from apps.core import events
from apps.core.access import OFFICERS, SEE_TAXPAYERS, Request, allow
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.guard import Guard, guarded, token_for
from apps.core.models import Policy
from apps.planning import decisions
from apps.planning.eligibility import why_no_list_takes
from apps.planning.models import Decision
from apps.planning.quarters import Quarter
from apps.planning.visibility import cases_of, taxpayers_of
from apps.register.models import Taxpayer
from apps.scoring.cautions import cautions
from apps.scoring.upkeep import scores_are_stale


def _taxpayer(request: Request, pk: int) -> Taxpayer:
    return get_object_or_404(taxpayers_of(request.user).select_related("office"), pk=pk)


def _version(request: Request, pk: int) -> object:
    """A decision ends the standing one, clears the reviews, and covers the years on file."""
    taxpayer = _taxpayer(request, pk)
    standing = taxpayer.decisions.filter(standing=True).values_list("pk", flat=True)
    reviews = taxpayer.screenings.filter(awaits_review=True).values_list("pk", flat=True)
    return list(standing), sorted(reviews), decisions.newest_year(taxpayer)


def _page(request: Request, pk: int, token: str) -> HttpResponse:
    taxpayer, year = _taxpayer(request, pk), request.GET.get("year", "")
    events.record(request.user, "view case", taxpayer.tin)
    policy, chosen = Policy.current(), int(year) if year.isdecimal() and len(year) == 4 else None
    dossier, decision = (
        Dossier(taxpayer, request.user, policy, chosen),
        decisions.standing(taxpayer),
    )
    context = {
        "taxpayer": taxpayer,
        "dossier": dossier,
        "stale": scores_are_stale(taxpayer),
        "cautions": cautions(dossier.model_set, dossier.score.segment) if dossier.score else [],
        "timeline": timeline(dossier),
        "decision": decision,
        "has_lapsed": decision and not decision.covers(max(dossier.years, default=0)),
        "reviews": list(taxpayer.screenings.filter(awaits_review=True).order_by("fiscal_year")),
        "is_officer": request.user.role in OFFICERS,
        "next": next_firm(request, pk),
        "back": last_list(request),
        "token": token,
        "typed": request.POST.get("reason", ""),
    }
    return render(request, "casework/firm.html", context)


@allow(*SEE_TAXPAYERS)
def firm(request: Request, pk: int) -> HttpResponse:
    return _page(request, pk, token_for(_version(request, pk)))


def _refer(request: Request, taxpayer: Taxpayer, reason: str) -> str:
    decisions.decide(taxpayer, Decision.Kind.REFERRAL, reason, request.user)
    if not (cause := why_no_list_takes(taxpayer, Quarter.being_planned(date.today()))):
        return _("Referred. It joins the next audit list of its segment.")
    messages.warning(request, _("Referred, but no list can take it as things stand: %s.") % cause)
    return ""


def _dismiss(request: Request, taxpayer: Taxpayer, reason: str) -> str:
    decisions.decide(taxpayer, Decision.Kind.DISMISSAL, reason, request.user)
    if cases_of(request.user).filter(taxpayer=taxpayer, reserved=True).exists():
        said = _("Its case in a plan stands until a head of department removes it.")
        messages.warning(request, said)
    return _(
        "Dismissed. The ranking passes over it until it files a new year. A head of department "
        "can overrule this."
    )


def _withdraw(request: Request, taxpayer: Taxpayer, reason: str) -> str:
    if not (decision := decisions.standing(taxpayer)):
        raise Refusal(_("No decision stands, so there is none to withdraw."))
    decisions.end(decision, Decision.Ending.WITHDRAWN, reason, request.user)
    return _("The decision is withdrawn.")


def _note(request: Request, taxpayer: Taxpayer, text: str) -> str:
    Note.objects.create(taxpayer=taxpayer, text=text, made_by=request.user)
    return _("Your note is saved.")


ACTIONS = {"referral": _refer, "dismissal": _dismiss, "withdraw": _withdraw}


@allow(*OFFICERS)
@guarded(_version)
def act(request: Request, guard: Guard, pk: int) -> HttpResponse:
    if not guard.accepts():
        return _page(request, pk, guard.new_token())
    if not (form := ReasonForm(request.POST)).is_valid():
        raise Refusal(_("Write your note or reason first, in at most 2,000 characters."))
    action = ACTIONS.get(request.POST.get("action", ""), _note)
    with guard.saving():
        said = action(request, _taxpayer(request, pk), form.cleaned_data["reason"])
        return guard.done(said, f"{reverse('firm', args=[pk])}?{request.GET.urlencode()}")
