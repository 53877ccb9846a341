"""A head's changes to a plan's cases: adding, removing and assigning."""

from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.models import Role
from apps.planning import editing
from apps.planning.forms import AddCaseForm, CaseFilter
from apps.planning.models import Decision, Plan
from apps.planning.views.plans import find_plan, matching


@allow(Role.HEAD)
def act_on_cases(request: Request, pk: int) -> HttpResponse:
    """Assign or remove the ticked cases, or all that match the page's filters."""
    shown, cases = find_plan(request, pk)
    back = redirect(f"{reverse('plan', args=[pk])}?{request.GET.urlencode()}")
    if request.method != "POST":  # a refusal on the page that confirms a drop leads here
        return back
    cases = matching(cases, CaseFilter(request.GET))
    if "all" not in request.POST:
        cases = cases.filter(
            pk__in=[
                int(own)
                for own in request.POST.getlist("case")
                if own.isdecimal() and len(own) < 15
            ]
        )
    if not cases.exists():
        raise Refusal(_("Select at least one case."))
    if "remove" in request.POST:
        form = ReasonForm(request.POST)
        if not form.is_valid():
            raise Refusal(_("Give a reason for removing them."))
        if shown.state == Plan.State.APPROVED and "confirmed" not in request.POST:
            context = editing.removable(cases).aggregate(count=Count("pk"), money=Sum("expected"))
            context |= {"plan": shown, "asked": request.POST.lists()}
            return render(request, "planning/drop.html", context)
        removed = editing.remove_cases(shown, cases, form.cleaned_data["reason"], request.user)
        messages.success(request, _("Cases removed: %d.") % removed)
    else:
        chosen = request.POST.get("assignee", "")
        team = [
            own
            for own in restrict(editing.controllers(), request.user, "office")
            if chosen in ("", str(own.pk))
        ]
        assigned, unmatched = editing.assign(shown, cases, team, request.user)
        messages.success(request, _("Cases assigned: %d.") % assigned)
        if unmatched:
            cause = _("Not assigned: %d. A case can go only to a controller of its own office.")
            messages.warning(request, cause % unmatched)
    return back


@allow(Role.HEAD)
def add_case(request: Request, pk: int) -> HttpResponse:
    shown, _cases = find_plan(request, pk)
    form = AddCaseForm(request.POST or None, request.user)
    if form.is_valid():
        taxpayer = form.cleaned_data["tin"]
        try:
            editing.add_case(shown, taxpayer, form.cleaned_data["reason"], request.user)
        except Refusal as refusal:
            form.add_error("tin", str(refusal))
        else:
            messages.success(request, _("%s is added, at the end of the list.") % taxpayer)
            if taxpayer.decisions.filter(standing=True, kind=Decision.Kind.DISMISSAL).exists():
                messages.warning(request, _("An officer has dismissed it. Its page says why."))
            return redirect("plan", pk)
    return render(request, "planning/add_case.html", {"plan": shown, "form": form})
