import re
from itertools import pairwise
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.editing import EditingForm
from apps.core.forms import AmountField, CountField, PercentField
from apps.core.models import Policy, Segment, Strategy
from apps.planning.brief_form import MOST_CASES, QuarterField

MOST_THRESHOLDS, MOST_CAPACITIES = 20, 5


class SeveralField(forms.CharField):
    """Values separated by semicolons. Spaces do too, wherever they cannot be grouping thousands."""

    def __init__(self, each: forms.Field, most: int, **options: Any) -> None:
        super().__init__(max_length=500, **options)
        self.each, self.most = each, most

    def _is_one_value(self, text: str) -> bool:
        try:
            self.each.clean(text)
        except forms.ValidationError:
            return False
        return True

    def _split(self, text: str) -> list[str]:
        if ";" in text:
            return [part for part in text.split(";") if part.strip()]
        words = re.split(r",?\s+", text.strip(","))
        # No value starts with a zero, so 10 000 and 1,250,000 each have one reading only.
        in_groups = re.search(r"[\s,]0\d\d", text)
        if in_groups and self._is_one_value(text):
            return [text]
        spaced = any(self._is_one_value(" ".join(pair)) for pair in pairwise(words))
        if spaced or (not in_groups and re.search(r"\d,\d{3},\d{3}", text)):
            raise forms.ValidationError(
                _(
                    "That could be one value or several. Put a semicolon after each, as in "
                    "“12; 500” or “12 500;”."
                )
            )
        return words

    def clean(self, value: Any) -> list[float]:
        words = self._split(super().clean(value))
        if not 0 < len(words) <= self.most:
            raise forms.ValidationError(_("Enter from 1 to %d values.") % self.most)
        try:
            return sorted({float(self.each.clean(word)) for word in words})
        except forms.ValidationError as error:
            raise forms.ValidationError(
                [*error.messages, _("Separate the values with semicolons.")]
            ) from None


class WhatIfForm(forms.Form):
    segment = forms.ChoiceField(choices=Segment, widget=forms.HiddenInput)
    quarter = QuarterField()
    thresholds = SeveralField(
        AmountField(),
        MOST_THRESHOLDS,
        label=_("Thresholds"),
        help_text=_("Separated by semicolons."),
    )
    capacities = SeveralField(
        CountField(min_value=1, max_value=MOST_CASES),
        MOST_CAPACITIES,
        label=_("Capacities"),
        help_text=_("In cases, separated by semicolons."),
    )
    strategies = forms.MultipleChoiceField(
        label=_("Strategies"), choices=Strategy, widget=forms.CheckboxSelectMultiple
    )
    name = forms.CharField(label=_("Name, to save it"), required=False, max_length=100)

    def question(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "name"}


class RulesForm(EditingForm, forms.Form):
    sme_strategy = forms.ChoiceField(label=_("SME strategy"), choices=Strategy)
    sme_threshold = AmountField(
        label=_("SME threshold"),
        required=False,
        help_text=_("Empty takes the segment's median finding."),
    )
    sme_capacity = CountField(label=_("SME capacity, in cases"), min_value=1, max_value=MOST_CASES)
    lt_strategy = forms.ChoiceField(label=_("LT strategy"), choices=Strategy)
    lt_threshold = AmountField(
        label=_("LT threshold"),
        required=False,
        help_text=_("Empty takes the segment's median finding."),
    )
    lt_capacity = CountField(label=_("LT capacity, in cases"), min_value=1, max_value=MOST_CASES)
    random_share = PercentField(
        label=_("Random share of each list, %"),
        help_text=_("The only unbiased view of the firms that the models pass over."),
    )
    sme_cut_off = PercentField(
        label=_("Flag an SME from this chance of a finding, %"),
        required=False,
        help_text=_("Empty takes the cut-off chosen in training."),
    )
    nudge_cut_off = PercentField(
        label=_("At filing, nudge from this chance of a finding, %"),
        required=False,
        help_text=_("Empty nudges whatever is flagged."),
    )
    review_cut_off = PercentField(
        label=_("At filing, send for review from this chance of reaching the threshold, %"),
        help_text=_("A review comes before a nudge, and shows in its office’s queue."),
    )

    def __init__(self, data: Any, policy: Policy) -> None:
        super().__init__(data, initial={name: policy.shown(name) for name in self.base_fields})
