"""One firm's page, and an officer's notes and decisions on it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.casework.dossier import Dossier
from apps.casework.models import Note
from apps.casework.timeline import timeline
from apps.casework.trail import last_list, next_firm
from apps.core import events
from apps.core.access import OFFICERS, SEE_TAXPAYERS, Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.models import Policy
from apps.planning.decisions import decide
from apps.planning.models import Decision
from apps.planning.visibility import cases_of
from apps.register.models import Taxpayer
from apps.scoring.upkeep import scores_are_stale


def _taxpayer(request: Request, pk: int) -> Taxpayer:
    return get_object_or_404(
        restrict(Taxpayer.objects.published(), request.user, "office").select_related("office"),
        pk=pk,
    )


@allow(*SEE_TAXPAYERS)
def firm(request: Request, pk: int) -> HttpResponse:
    taxpayer, year = _taxpayer(request, pk), request.GET.get("year", "")
    events.record(request.user, "view case", taxpayer.tin)
    policy, chosen = Policy.current(), int(year) if year.isdecimal() and len(year) == 4 else None
    dossier = Dossier(taxpayer, request.user, policy, chosen)
    context = {
        "taxpayer": taxpayer,
        "dossier": dossier,
        "stale": scores_are_stale(taxpayer),
        "timeline": timeline(dossier),
        "decision": taxpayer.decisions.filter(standing=True).select_related("made_by").first(),
        "is_officer": request.user.role in OFFICERS,
        "next": next_firm(request, pk),
        "back": last_list(request),
    }
    return render(request, "casework/firm.html", context)


@allow(*OFFICERS)
@require_POST
def act(request: Request, pk: int) -> HttpResponse:
    taxpayer = _taxpayer(request, pk)
    form = ReasonForm(request.POST)
    action = request.POST.get("action")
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
        if action == "referral" and taxpayer.status != Taxpayer.Status.ACTIVE:
            messages.warning(request, _("Lists leave it out for as long as it is not active."))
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
