"""The scored declarations that a controller browses, and their filters."""

from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.core import fetching
from apps.core.access import is_national, restrict
from apps.core.columns import among, numbers
from apps.core.listing import Listing, listing, listing_of_columns
from apps.core.models import Office, Policy, Segment, User
from apps.planning.models import Decision
from apps.register.models import Taxpayer
from apps.register.search import searched
from apps.scoring.ledger import Ledger, ledger_of
from apps.scoring.models import ModelSet, Score, Sheet
from veritas_ml.arrays import Array, matches
from veritas_ml.sectors import OTHER

VIEWS = {
    "": _("Open flags"),
    "flagged": _("All flagged"),
    "unfamiliar": _("Unfamiliar"),
    "referral": _("Referred"),
    "dismissal": _("Dismissed"),
    "all": _("All scored"),
}


def _dismissed(scores: pa.Table) -> Array:
    """Which scores a standing dismissal covers."""
    standing = Decision.objects.filter(standing=True, kind=Decision.Kind.DISMISSAL)
    dismissals = fetching.read(standing, taxpayer_id=pa.int64(), through_year=pa.int64())
    decision, row = matches(numbers(scores["taxpayer_id"]), numbers(dismissals["taxpayer_id"]))
    covered = np.zeros(len(scores), dtype=bool)
    covered[row] = (
        numbers(scores["fiscal_year"])[row] <= numbers(dismissals["through_year"])[decision]
    )
    return covered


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
        seen = model_set.sectors(*Segment.values) if model_set else ()
        sectors = sorted({*policy.sector_table, OTHER, *seen})
        self.fields["sector"].choices = [("", _("All")), *zip(sectors, sectors, strict=True)]  # type: ignore[attr-defined]
        if not is_national(user):
            del self.fields["office"]

    def _in_view(self, ledger: Ledger) -> Array:
        view = self.cleaned_data["show"]
        scores = ledger.scores
        year = numbers(ledger.scores["fiscal_year"])
        standing = Decision.objects.filter(standing=True)
        if view == Decision.Kind.REFERRAL:
            referred = standing.filter(kind=view).values_list("taxpayer", flat=True)
            return ledger.of_firms(list(referred))[ledger.owner]
        if view == Decision.Kind.DISMISSAL:
            return _dismissed(scores)
        if view:
            return np.ones(len(year), dtype=bool) if view == "all" else numbers(scores[view])
        is_open = ~numbers(scores["audited"]) & (year >= self.policy.first_open_year(date.today()))
        return np.asarray(numbers(scores["flagged"]) & is_open & ~_dismissed(scores))

    def referred_without_a_score(self) -> QuerySet[Taxpayer]:
        """The list is one of scores, so under Referred these firms are named beside it."""
        if not self.is_valid() or self.cleaned_data["show"] != Decision.Kind.REFERRAL:
            return Taxpayer.objects.none()
        given = self.cleaned_data
        referred = restrict(searched(given["q"]), self.user, "office").filter(
            decisions__standing=True,
            decisions__kind=Decision.Kind.REFERRAL,
            **{name: given[name] for name in ("segment", "office") if given.get(name)},
        )
        scored = Score.objects.live().filter(taxpayer=OuterRef("pk"))
        return referred.exclude(Exists(scored)).select_related("office").order_by("tin")

    @cached_property
    def found(self) -> Array:
        """The ids of the taxpayers that the search finds, scored or not."""
        if not (self.is_valid() and self.cleaned_data["q"]):
            return np.zeros(0, dtype=np.int64)
        matching = restrict(searched(self.cleaned_data["q"]), self.user, "office")
        return numbers(fetching.read(matching, id=pa.int64())["id"])

    def _shown(self, ledger: Ledger) -> Array:
        given, firms = self.cleaned_data, np.ones(len(ledger.firms), dtype=bool)
        office = given.get("office") if is_national(self.user) else self.user.office
        if office or not is_national(self.user):
            firms &= numbers(ledger.firms["office_id"].fill_null(0)) == (office.pk if office else 0)
        if given["q"]:
            firms &= ledger.of_firms(self.found)
        shown = self._in_view(ledger) & firms[ledger.owner]
        for name in ("segment", "sector"):
            if given[name]:
                shown &= among(ledger.scores[name], given[name])
        return (
            shown & (numbers(ledger.scores["fiscal_year"]) == given["year"])
            if given["year"]
            else shown
        )

    def listing(self, request: HttpRequest) -> Listing:
        if not (sheet := Sheet.objects.live().first()) or not self.is_valid():
            return listing(request, Score.objects.none(), {"expected": "expected"}, "-expected")
        ledger = ledger_of(sheet)
        scores = ledger.scores

        def fetch(positions: Array) -> list[Score]:
            """From the database, so that `restrict` has the last word on what the user sees."""
            wanted = scores.take(positions).select(["taxpayer_id", "fiscal_year"]).to_pydict()
            stored = restrict(
                Score.objects.filter(sheet=sheet, taxpayer__in=wanted["taxpayer_id"]), self.user
            )
            by_key = {
                (own.taxpayer_id, own.fiscal_year): own
                for own in stored.select_related("taxpayer__office")
            }
            return [by_key[key] for key in zip(*wanted.values(), strict=True) if key in by_key]

        sorts = {
            "expected": lambda: numbers(scores["chance"]) * numbers(scores["amount"]),
            "chance": lambda: numbers(scores["chance"]),
            "anomaly": lambda: numbers(scores["anomaly"]),
            "year": lambda: numbers(scores["fiscal_year"]),
            "name": lambda: ledger.name_rank[ledger.owner],
        }
        return listing_of_columns(request, self._shown(ledger), sorts, "-expected", fetch)
