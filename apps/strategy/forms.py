import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.forms import AmountField, PercentField
from apps.core.models import Policy, Segment, Strategy
from apps.planning.forms import MOST_CASES, QuarterField

MOST_THRESHOLDS, MOST_CAPACITIES = 20, 5


class SeveralField(forms.CharField):
    """Values separated by spaces or semicolons, since a comma may group thousands."""

    def __init__(self, each: forms.Field, most: int, **options: Any) -> None:
        super().__init__(max_length=500, **options)
        self.each, self.most = each, most

    def clean(self, value: Any) -> list[float]:
        words = re.split(r",?\s+|\s*;\s*", super().clean(value).strip(",;"))
        if any(re.match(r"0\d\d", word) for word in words):
            raise forms.ValidationError(_("A space separates values, so write 10 000 as 10000."))
        if len(words) > self.most:
            raise forms.ValidationError(_("Enter at most %d values.") % self.most)
        try:
            return sorted({float(self.each.clean(word)) for word in words})
        except forms.ValidationError as error:
            raise forms.ValidationError(
                [*error.messages, _("Separate the values with spaces.")]
            ) from None


class WhatIfForm(forms.Form):
    segment = forms.ChoiceField(choices=Segment, widget=forms.HiddenInput)
    quarter = QuarterField()
    thresholds = SeveralField(
        AmountField(), MOST_THRESHOLDS, label=_("Thresholds"), help_text=_("Separated by spaces.")
    )
    capacities = SeveralField(
        forms.IntegerField(min_value=1, max_value=MOST_CASES),
        MOST_CAPACITIES,
        label=_("Capacities"),
        help_text=_("In cases, separated by spaces."),
    )
    strategies = forms.MultipleChoiceField(
        label=_("Strategies"), choices=Strategy, widget=forms.CheckboxSelectMultiple
    )


class RulesForm(forms.Form):
    sme_strategy = forms.ChoiceField(label=_("SME strategy"), choices=Strategy)
    sme_threshold = AmountField(
        label=_("SME threshold"),
        required=False,
        help_text=_("Empty takes the segment's median finding."),
    )
    sme_capacity = forms.IntegerField(
        label=_("SME capacity, in cases"), min_value=1, max_value=MOST_CASES
    )
    lt_strategy = forms.ChoiceField(label=_("LT strategy"), choices=Strategy)
    lt_threshold = AmountField(
        label=_("LT threshold"),
        required=False,
        help_text=_("Empty takes the segment's median finding."),
    )
    lt_capacity = forms.IntegerField(
        label=_("LT capacity, in cases"), min_value=1, max_value=MOST_CASES
    )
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
