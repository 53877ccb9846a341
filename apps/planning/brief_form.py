"""The form of the list builder."""

import re
from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.access import is_national
from apps.core.forms import AmountField, CountField, LinesField
from apps.core.models import Office, Policy, Segment, Strategy, User
from apps.planning.brief import Brief
from apps.planning.models import Plan
from apps.planning.quarters import Quarter
from apps.scoring.models import ModelSet
from veritas_ml.sectors import OTHER

MOST_CASES = 20_000
MOST_FIELDS, LONGEST_QUERY = 40, 2_000


class QuarterField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label=_("Quarter"), max_length=7, help_text=_("Such as 2024Q1."))

    def clean(self, value: Any) -> str:
        try:
            return str(Quarter.parse(super().clean(value)))
        except ValueError:
            raise forms.ValidationError(_("Enter a quarter such as 2024Q1.")) from None


def _count(label: Any, **options: Any) -> CountField:
    return CountField(label=label, min_value=0, max_value=10_000_000, required=False, **options)


class Limits:
    """A number for each office or sector: a field for each if they are few, else lines of text."""

    def __init__(self, name: str, keys: Mapping[str, str], label: str, example: str) -> None:
        """`keys` leads from the name that people know to the brief's key."""
        self.name, self.keys, self.label, self.example = name, keys, label, example
        self.as_lines = len(keys) > MOST_FIELDS

    def field_name(self, key: str) -> str:
        return self.name if self.as_lines else self._names[key]

    @cached_property
    def _names(self) -> dict[str, str]:
        numbered = enumerate(self.keys.values())
        return {key: f"{self.name}_{key if self.name == 'office' else at}" for at, key in numbered}

    def fields(self) -> dict[str, forms.Field]:
        if not self.as_lines:
            return {
                self.field_name(key): _count(self.label % name) for name, key in self.keys.items()
            }
        hint = _("One on each line, such as “%s”.") % self.example
        label = self.label % (_("Offices") if self.name == "office" else _("Sectors"))
        return {
            self.name: LinesField(
                self.example, 500_000, label=label, help_text=hint, required=False
            )
        }

    def typed(self, limits: Mapping[str, float]) -> dict[str, str]:
        """A stored brief's limits, as the fields' values."""
        named = {name: f"{limits[key]:.0f}" for name, key in self.keys.items() if key in limits}
        if self.as_lines:
            return {self.name: "\n".join(f"{name}: {count}" for name, count in named.items())}
        return {self.field_name(self.keys[name]): count for name, count in named.items()}

    def cleaned(self, form: forms.Form) -> dict[str, int]:
        given = form.cleaned_data
        if not self.as_lines:
            counts = {key: given.get(self.field_name(key)) for key in self.keys.values()}
            return {key: count for key, count in counts.items() if count is not None}
        field: Any = form.fields[self.name]
        keys, counts = {name.casefold(): key for name, key in self.keys.items()}, {}
        try:
            for name, text in field.pairs(given.get(self.name, "")).items():
                if name.casefold() not in keys:
                    raise forms.ValidationError(_("There is none named “%s”.") % name)
                counts[keys[name.casefold()]] = _count(name).clean(text)
        except forms.ValidationError as error:
            form.add_error(self.name, error)
        return {key: count for key, count in counts.items() if count is not None}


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

    def __init__(
        self, data: Any, user: User, policy: Policy, model_set: ModelSet, plan: Plan | None = None
    ) -> None:
        """It starts from the director's defaults or, to draft a plan again, from its brief."""
        segment = plan.segment if plan else data.get("segment")
        if segment not in Segment.values:
            segment = next(name for name in Segment.values if name in model_set.report["segments"])
        self.office = plan.office_id if plan else None if is_national(user) else user.office_id
        offices = [] if self.office else Office.objects.values_list("name", "pk")
        sectors = sorted({*policy.sector_table, OTHER, *model_set.sectors(segment)})
        self.by_office = Limits(
            "office", {name: str(pk) for name, pk in offices}, "%s", "North: 40"
        )
        self.least, self.most = (
            Limits(bound, dict(zip(sectors, sectors, strict=True)), label, "Sales: 10")
            for bound, label in (
                ("least", gettext("%s, at least")),
                ("most", gettext("%s, at most")),
            )
        )
        defaults = {
            "quarter": str(Quarter.being_planned(date.today())),
            "strategy": policy.for_segment(segment, "strategy"),
            "capacity": policy.for_segment(segment, "capacity"),
            "unit": "cases",
        }
        if plan and "quarter" not in data:
            defaults = self._as_typed(Brief(**plan.brief))
        super().__init__(defaults | data.dict() | {"segment": segment})
        for limits in (self.by_office, self.least, self.most):
            self.fields.update(limits.fields())

    def _as_typed(self, brief: Brief) -> dict[str, Any]:
        return {
            "quarter": brief.quarter,
            "years": ", ".join(map(str, brief.years)),
            "strategy": brief.strategy,
            "threshold": f"{brief.threshold:.2f}",
            "capacity": f"{brief.capacity:.0f}",
            "unit": brief.unit,
            "fill": "on" * brief.fill,
            **self.by_office.typed(brief.office_capacity),
            **self.least.typed(brief.least),
            **self.most.typed(brief.most),
        }

    def office_fields(self) -> list[Any]:
        return [self[name] for name in self.by_office.fields()]

    def quota_fields(self) -> list[Any]:
        pairs = zip(self.least.fields(), self.most.fields(), strict=True)
        return [self[name] for pair in pairs for name in pair]

    def query(self) -> str:
        """The choices as an address's query. Long lists of limits would not fit in one."""
        chosen = {name: self.data[name] for name in self.fields if self.data.get(name)}
        return query if len(query := urlencode(chosen)) < LONGEST_QUERY else ""

    def clean_years(self) -> list[int]:
        text, span = self.cleaned_data["years"], r"([0-9]{4})(?: ?[-–] ?([0-9]{4}))?"
        spans = [
            range(int(first), int(last or first) + 1) for first, last in re.findall(span, text)
        ]
        if re.sub(span, "", text).strip(" ,;") or not all(0 < len(own) < 50 for own in spans):
            raise forms.ValidationError(_("Enter years such as 2022, 2023 or 2021-2023."))
        return sorted(set().union(*spans))

    def clean(self) -> None:
        given = self.cleaned_data
        by_office = {key: room for key, room in self.by_office.cleaned(self).items() if room}
        least, most = self.least.cleaned(self), self.most.cleaned(self)
        self.limits: dict[str, Any] = {"office_capacity": by_office, "least": least, "most": most}
        total = sum(by_office.values()) or given.get("capacity")
        if not total and "capacity" not in self.errors:
            self.add_error("capacity", _("Enter a capacity, here or for each office."))
        elif total and total > MOST_CASES * (1 if given.get("unit") == "cases" else 40):
            self.add_error("capacity", _("This page drafts up to 20,000 cases, or 800,000 hours."))
        if total and sum(least.values()) > total:
            self.add_error(
                None, _("The sectors’ quotas add up to more than the %d available.") % total
            )
        for sector in sorted(least.keys() & most.keys()):
            if least[sector] > most[sector]:
                self.add_error(
                    self.least.field_name(sector), _("This is more than the most for %s.") % sector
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
            office=self.office,
            **self.limits,
        )
