"""A head's changes to a plan's cases: adding, removing and assigning."""

from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.guard import Guard, guarded
from apps.core.models import Role
from apps.planning import editing
from apps.planning.forms import AddCaseForm, CaseFilter, CasesForm
from apps.planning.models import CaseSet, Plan
from apps.planning.views.lookup import find_plan, matching, version_of_cases
from apps.planning.views.plans import plan_page


def _assign(request: Request, plan: Plan, cases: CaseSet, chosen: str) -> str:
    controllers = restrict(editing.controllers(), request.user, "office")
    team = [member for member in controllers if chosen in ("", str(member.pk))]
    result = editing.assign(plan, cases, team, request.user, sharing_out=not chosen)
    if result.unmatched:
        cause = _("Not assigned: %d. A case can go only to a controller of its own office.")
        messages.warning(request, cause % result.unmatched)
    if result.under_way:
        cause = _(
            "Opened audits that stay with their controllers: %d. To move one, name its new one."
        )
        messages.info(request, cause % result.under_way)
    return _("Cases assigned: %d.") % result.assigned


@allow(Role.HEAD)
@guarded(version_of_cases)
def act_on_cases(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, visible = find_plan(request, pk)
    form = CasesForm(request.POST or None)
    if not guard.accepts(form):
        return plan_page(request, pk, form, guard.new_token())
    cases, given = matching(visible, CaseFilter(request.GET)), form.cleaned_data
    cases = cases if given["all"] else cases.filter(pk__in=form.ticked)
    back = f"{reverse('plan', args=[pk])}?{request.GET.urlencode()}"
    if not cases.exists():
        raise Refusal(_("Select at least one case."))
    if "remove" not in request.POST:
        with guard.saving():
            return guard.done(_assign(request, plan, cases, given["assignee"]), back)
    if not given["reason"]:
        raise Refusal(_("Give a reason for removing them."))
    if plan.state == Plan.State.APPROVED and "confirmed" not in request.POST:
        context = editing.removable(cases).aggregate(count=Count("pk"), money=Sum("expected"))
        context |= {"plan": plan, "asked": form}
        return render(request, "planning/drop.html", context)
    with guard.saving():
        removed = editing.remove_cases(plan, cases, given["reason"], request.user)
        return guard.done(_("Cases removed: %d.") % removed, back)


def _version_of_state(request: Request, pk: int) -> object:
    plan, _cases = find_plan(request, pk)
    return plan.state, plan.drafted_at


@allow(Role.HEAD)
@guarded(_version_of_state)
def add_case(request: Request, guard: Guard, pk: int) -> HttpResponse:
    plan, _cases = find_plan(request, pk)
    form = AddCaseForm(request.POST or None, request.user)
    if guard.accepts(form):
        taxpayer, reason = form.cleaned_data["tin"], form.cleaned_data["reason"]
        with guard.saving():
            if overruled := editing.add_case(plan, taxpayer, reason, request.user):
                said = _("%(officer)s has dismissed it: “%(reason)s” Adding it overrules that.")
                messages.warning(
                    request, said % {"officer": overruled.made_by, "reason": overruled.reason}
                )
            return guard.done(_("%s is added, at the end of the list.") % taxpayer, "plan", pk)
    return render(request, "planning/add_case.html", {"plan": plan, "form": form})
