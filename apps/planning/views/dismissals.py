"""The firms that officers have dismissed, for a head to review and overrule."""

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.access import Request, allow, restrict
from apps.core.errors import Refusal
from apps.core.forms import ReasonForm
from apps.core.guard import Guard, guarded
from apps.core.listing import listing
from apps.core.models import Policy, Role
from apps.planning import decisions
from apps.planning.models import Decision
from apps.register.models import Declaration
from apps.scoring.models import Score

SORTS = {"expected": "expected", "made": "made_at", "name": "taxpayer__name"}


def _dismissals(request: Request) -> QuerySet[Decision]:
    visible = restrict(Decision.objects.filter(kind=Decision.Kind.DISMISSAL), request.user)
    return visible.select_related("taxpayer__office", "made_by")


@allow(Role.HEAD, Role.DIRECTOR)
def dismissals(request: Request) -> HttpResponse:
    """Those that still keep a firm out of the ranking, the most money at stake first."""
    filed_since = Declaration.objects.published().filter(
        taxpayer=OuterRef("taxpayer"), fiscal_year__gt=OuterRef("through_year")
    )
    open_years = Score.objects.live().filter(
        taxpayer=OuterRef("taxpayer"),
        audited=False,
        fiscal_year__gte=Policy.current().first_open_year(timezone.localdate()),
    )
    at_stake = open_years.values("taxpayer").annotate(total=Sum("expected")).values("total")
    standing = _dismissals(request).filter(standing=True).exclude(Exists(filed_since))
    rows = listing(
        request, standing.annotate(expected=Coalesce(Subquery(at_stake), 0.0)), SORTS, "-expected"
    )
    return render(request, "planning/dismissals.html", {"rows": rows})


def _version(request: Request, pk: int) -> object:
    return get_object_or_404(_dismissals(request), pk=pk).standing


@allow(Role.HEAD)
@guarded(_version)
def overrule(request: Request, guard: Guard, pk: int) -> HttpResponse:
    dismissal = get_object_or_404(_dismissals(request), pk=pk)
    form = ReasonForm(request.POST or None)
    if guard.accepts(form):
        if not dismissal.standing:
            raise Refusal(_("This dismissal has already ended."))
        with guard.saving():
            reason = form.cleaned_data["reason"]
            decisions.end(dismissal, Decision.Ending.OVERRULED, reason, request.user)
            said = _("The dismissal is overruled, and %s is back in the ranking.")
            return guard.done(said % dismissal.taxpayer, "dismissals")
    return render(request, "planning/overrule.html", {"dismissal": dismissal, "form": form})
