"""The scored declarations that a controller browses, and their filters."""

from datetime import date
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.access import is_national, restrict
from apps.core.models import Office, Policy, Segment, User
from apps.planning.models import Decision
from apps.register.search import searched
from apps.scoring.models import ModelSet, Score, Screening
from veritas_ml.sectors import OTHER

SORTS = {
    "expected": "expected",
    "chance": "chance",
    "anomaly": "anomaly",
    "year": "fiscal_year",
    "name": "taxpayer__name",
}
VIEWS = {
    "": _("Open flags"),
    "review": _("Sent for review at filing"),
    "flagged": _("All flagged"),
    "unfamiliar": _("Unfamiliar"),
    "referral": _("Referred"),
    "dismissal": _("Dismissed"),
    "all": _("All scored"),
}


def awaiting_review(scores: QuerySet[Score]) -> QuerySet[Score]:
    """Until an officer refers or dismisses the firm, or an approved plan lists it."""
    waiting = Screening.objects.filter(awaits_review=True)
    same_year = waiting.filter(taxpayer=OuterRef("taxpayer"), fiscal_year=OuterRef("fiscal_year"))
    return scores.filter(Exists(same_year), taxpayer__in=waiting.values("taxpayer"))


class QueueFilter(forms.Form):
    q = forms.CharField(label=_("Name or tax number"), required=False, max_length=100)
    show = forms.ChoiceField(label=_("Show"), required=False, choices=list(VIEWS.items()))
    segment = forms.ChoiceField(
        label=_("Segment"), required=False, choices=[("", _("All")), *Segment.choices]
    )
    sector = forms.ChoiceField(label=_("Sector"), required=False)
    year = forms.IntegerField(
        label=_("Fiscal year"), required=False, min_value=1900, max_value=2200
    )
    office = forms.ModelChoiceField(
        Office.objects.all(), label=_("Office"), required=False, empty_label=_("All")
    )

    def __init__(self, data: Any, user: User, policy: Policy, model_set: ModelSet | None) -> None:
        super().__init__(data)
        self.user, self.policy = user, policy
        reports = model_set.report["segments"].values() if model_set else []
        seen = {own["group"] for report in reports for own in report["selection_rates"]["sector"]}
        sectors = sorted({*policy.sector_table, OTHER, *seen})
        self.fields["sector"].choices = [("", _("All")), *zip(sectors, sectors, strict=True)]  # type: ignore[attr-defined]
        if not is_national(user):
            del self.fields["office"]

    def _shown(self, scores: QuerySet[Score], view: str) -> QuerySet[Score]:
        standing = Decision.objects.filter(standing=True)
        if view in Decision.Kind.values:
            return scores.filter(taxpayer__in=standing.filter(kind=view).values("taxpayer"))
        if view == "review":
            return awaiting_review(scores)
        if view:
            return scores if view == "all" else scores.filter(**{view: True})
        dismissed = standing.filter(kind=Decision.Kind.DISMISSAL)
        covers = dismissed.filter(
            taxpayer=OuterRef("taxpayer"), through_year__gte=OuterRef("fiscal_year")
        )
        unexpired = date.today().year - self.policy.expiry_years
        return scores.filter(flagged=True, audited=False, fiscal_year__gte=unexpired).filter(
            ~Q(taxpayer__in=dismissed.values("taxpayer")) | ~Exists(covers)
        )

    def scores(self) -> QuerySet[Score]:
        if not self.is_valid():
            return Score.objects.none()
        given = self.cleaned_data
        scores = self._shown(restrict(Score.objects.live(), self.user), given["show"])
        if given["q"]:
            scores = scores.filter(taxpayer__in=searched(given["q"]).values("pk"))
        chosen = {
            "segment": given["segment"],
            "sector": given["sector"],
            "fiscal_year": given["year"],
            "taxpayer__office": given.get("office"),
        }
        return scores.filter(**{name: value for name, value in chosen.items() if value})
