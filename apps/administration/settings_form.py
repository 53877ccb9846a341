"""The administrator's settings, as the page and the command take them."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.editing import EditingForm
from apps.core.errors import Refusal
from apps.core.forms import AmountField, LinesField
from apps.core.models import Policy
from apps.intake.mapping import check_encoding

_PATTERN = re.compile(r"[^\s,:]{1,60}")


def _codes(text: str) -> list[str]:
    codes = _PATTERN.findall(text.replace("–", "-"))
    for code in codes:
        low, dash, high = code.partition("-")
        if (
            dash
            and low.isdigit()
            and not (high.isdigit() and len(low) == len(high) and low <= high)
        ):
            raise forms.ValidationError(
                _("%s is not a range: both ends need the same number of digits, lowest first.")
                % code
            )
    return codes


class SettingsForm(EditingForm, forms.Form):
    currency_code = forms.RegexField(
        r"^[A-Za-z]{3}$",
        label=_("Currency"),
        required=False,
        help_text=_(
            "Its ISO code, such as EUR. It labels amounts, and converts none. Set one with three "
            "decimals before the first import."
        ),
    )
    encoding = forms.CharField(
        label=_("Code page of files that are not Unicode"),
        max_length=20,
        help_text=_("cp1252 is Western European, and cp1256 Arabic."),
    )
    sme_threshold = AmountField(
        label=_("SME threshold"), required=False, help_text=_("Empty takes the median finding.")
    )
    lt_threshold = AmountField(
        label=_("LT threshold"), required=False, help_text=_("Empty takes the median finding.")
    )
    expiry_years = forms.IntegerField(
        label=_("Years before a fiscal year expires"),
        min_value=1,
        max_value=50,
        help_text=_("With 5, fiscal 2020 can be listed until the end of 2025."),
    )
    quiet_months = forms.IntegerField(
        label=_("Months left alone after an audit with no change"), min_value=0, max_value=120
    )
    sector_table = LinesField(
        "Sales: 45-47",
        label=_("Sectors"),
        help_text=_(
            "A name, then the starts of its activity codes. The longest match wins, and the rest "
            "are Other. Retrain after a change."
        ),
    )
    uncovered_codes = forms.CharField(
        label=_("Activities that are not scored"),
        required=False,
        max_length=2000,
        help_text=_("The starts of their codes. Banks and insurers file other statements."),
    )
    price_levels = LinesField(
        "2023: 112.5",
        label=_("Price index"),
        required=False,
        help_text=_(
            "A year, then its level. Empty estimates it from turnover. It applies from the next "
            "training."
        ),
    )
    idle_minutes = forms.IntegerField(
        label=_("Minutes before an idle login ends"), min_value=1, max_value=1440
    )

    def __init__(self, data: Any, policy: Policy) -> None:
        initial = {name: policy.shown(name) for name in self.base_fields}
        super().__init__(
            data, initial=initial | {"uncovered_codes": ", ".join(policy.uncovered_codes)}
        )

    def _pairs(self, name: str) -> tuple[Any, dict[str, str]]:
        field: Any = self.fields[name]
        return field, field.pairs(self.cleaned_data[name])

    def clean_currency_code(self) -> str:
        return str(self.cleaned_data["currency_code"]).upper()

    def clean_encoding(self) -> str:
        try:
            return check_encoding(self.cleaned_data["encoding"])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_uncovered_codes(self) -> list[str]:
        return _codes(self.cleaned_data["uncovered_codes"])

    def clean_sector_table(self) -> dict[str, list[str]]:
        field, pairs = self._pairs("sector_table")
        if any(len(name) > 60 or ":" in name for name in pairs):
            raise field.wrong()
        return {name: _codes(codes) for name, codes in pairs.items()}

    def clean_price_levels(self) -> dict[str, float]:
        field, pairs = self._pairs("price_levels")
        if not all(
            re.fullmatch(r"[0-9]{4} [0-9]{1,12}(\.[0-9]+)?", f"{year} {level}") and float(level)
            for year, level in pairs.items()
        ):
            raise field.wrong()
        return {year: float(level) for year, level in pairs.items()}
