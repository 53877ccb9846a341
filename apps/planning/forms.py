import re
from datetime import date
from typing import Any

from django import forms
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _

from apps.core.access import is_national, restrict
from apps.core.forms import AmountField, reason_field
from apps.core.models import Office, Policy, Segment, Strategy, User
from apps.planning.brief import Brief
from apps.planning.models import Case
from apps.planning.quarters import Quarter
from apps.register.models import Source, Taxpayer
from apps.register.search import spellings
from apps.scoring.models import ModelSet
from veritas_ml.sectors import OTHER

MOST_CASES = 20_000


class QuarterField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label=_("Quarter"), max_length=7, help_text=_("Such as 2024Q1."))

    def clean(self, value: Any) -> str:
        try:
            return str(Quarter.parse(super().clean(value)))
        except ValueError:
            raise forms.ValidationError(_("Enter a quarter such as 2024Q1.")) from None


def _count(label: Any, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, min_value=0, max_value=10_000_000, required=False, **options
    )


class BriefForm(forms.Form):
    segment = forms.ChoiceField(choices=Segment, widget=forms.HiddenInput)
    quarter = QuarterField()
    years = forms.CharField(
        label=_("Fiscal years"),
        required=False,
        max_length=200,
        help_text=_("Such as 2022, 2023. Empty takes all that are eligible."),
    )
    strategy = forms.ChoiceField(
        label=_("Strategy"),
        choices=Strategy,
        help_text=_(
            "Expected recovery ranks by chance times amount. The cascade puts likely findings "
            "first, the network is a second opinion, and largest first needs no model."
        ),
    )
    threshold = AmountField(
        label=_("Threshold"),
        required=False,
        help_text=_("What an audit should recover. Empty takes the default."),
    )
    capacity = _count(_("Capacity"))
    unit = forms.ChoiceField(
        label=_("Counted in"), choices=[("cases", _("Cases")), ("hours", _("Hours"))]
    )
    fill = forms.BooleanField(label=_("If too few qualify, add the next best"), required=False)

    def __init__(self, data: Any, user: User, policy: Policy, model_set: ModelSet) -> None:
        segment = (
            data.get("segment")
            if data.get("segment") in Segment.values
            else next(own for own in Segment.values if own in model_set.report["segments"])
        )
        defaults = {
            "segment": segment,
            "quarter": str(Quarter.being_planned(date.today())),
            "strategy": policy.for_segment(segment, "strategy"),
            "capacity": policy.for_segment(segment, "capacity"),
            "unit": "cases",
        }
        super().__init__(defaults | data.dict() | {"segment": segment})
        self.user = user
        self.offices = list(Office.objects.all()) if is_national(user) else []
        self.sectors = sorted({*policy.sector_table, OTHER, *model_set.sectors(segment)})
        for office in self.offices:
            self.fields[f"office_{office.pk}"] = _count(office.name)
        for at, sector in enumerate(self.sectors):
            self.fields[f"least_{at}"] = _count(_("%s, at least") % sector)
            self.fields[f"most_{at}"] = _count(_("%s, at most") % sector)

    def office_fields(self) -> list[Any]:
        return [self[f"office_{office.pk}"] for office in self.offices]

    def quota_fields(self) -> list[Any]:
        return [
            self[f"{bound}_{at}"] for at in range(len(self.sectors)) for bound in ("least", "most")
        ]

    def clean_years(self) -> list[int]:
        text, span = self.cleaned_data["years"], r"([0-9]{4})(?: ?[-–] ?([0-9]{4}))?"
        spans = [
            range(int(first), int(last or first) + 1) for first, last in re.findall(span, text)
        ]
        if re.sub(span, "", text).strip(" ,;") or not all(0 < len(own) < 50 for own in spans):
            raise forms.ValidationError(_("Enter years such as 2022, 2023 or 2021-2023."))
        return sorted(set().union(*spans))

    def _quotas(self, bound: str) -> dict[str, int]:
        given = {
            sector: self.cleaned_data.get(f"{bound}_{at}") for at, sector in enumerate(self.sectors)
        }
        return {sector: count for sector, count in given.items() if count is not None}

    def _by_office(self) -> dict[str, float]:
        given = {
            str(office.pk): self.cleaned_data.get(f"office_{office.pk}") for office in self.offices
        }
        return {office: room for office, room in given.items() if room}

    def clean(self) -> None:
        total = sum(self._by_office().values()) or self.cleaned_data.get("capacity")
        if not total and "capacity" not in self.errors:
            self.add_error("capacity", _("Enter a capacity, here or for each office."))
        elif total and total > MOST_CASES * (1 if self.cleaned_data.get("unit") == "cases" else 40):
            self.add_error("capacity", _("This page drafts up to 20,000 cases, or 800,000 hours."))
        least, most = self._quotas("least"), self._quotas("most")
        if total and sum(least.values()) > total:
            self.add_error("capacity", _("The sectors’ quotas add up to more than this."))
        for sector in least.keys() & most.keys():
            if least[sector] > most[sector]:
                self.add_error(
                    f"least_{self.sectors.index(sector)}", _("This is more than the sector's most.")
                )

    def brief(self) -> Brief:
        given = self.cleaned_data
        return Brief(
            **{
                name: given[name]
                for name in ("segment", "quarter", "years", "strategy", "unit", "fill")
            },
            capacity=given["capacity"] or 0,
            threshold=None if given["threshold"] is None else float(given["threshold"]),
            office=None if is_national(self.user) else self.user.office_id,
            office_capacity=self._by_office(),
            least=self._quotas("least"),
            most=self._quotas("most"),
        )


class CaseFilter(forms.Form):
    q = forms.CharField(label=_("Name or tax number"), required=False, max_length=100)
    state = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("All")), *Case.State.choices]
    )
    source = forms.ChoiceField(
        label=_("Source"), required=False, choices=[("", _("All")), *Source.choices]
    )
    office = forms.ModelChoiceField(
        Office.objects.all(), label=_("Office"), required=False, empty_label=_("All")
    )


class AddCaseForm(forms.Form):
    tin = forms.CharField(label=_("Tax number"), max_length=40)
    reason = reason_field()

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.user = user

    def clean_tin(self) -> Taxpayer:
        visible = restrict(Taxpayer.objects.published(), self.user, "office")
        typed = self.cleaned_data["tin"]
        if taxpayer := visible.filter(tin__in=spellings(typed)).order_by(Length("tin")).first():
            return taxpayer
        raise forms.ValidationError(
            _("There is no taxpayer with this tax number among those that you can see.")
        )
