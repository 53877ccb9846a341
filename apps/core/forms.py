"""How every form looks, and the fields that several share."""

import re
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.forms.boundfield import BoundField
from django.forms.renderers import TemplatesSetting
from django.utils.translation import gettext_lazy as _

from apps.core import events, lockout
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.core.money import WHOLE_DIGITS


class StyledField(BoundField):
    def build_widget_attrs(self, attrs: dict[str, Any], widget: Any = None) -> dict[str, Any]:
        widget = widget or self.field.widget
        if isinstance(
            widget, forms.CheckboxSelectMultiple | forms.RadioSelect | forms.CheckboxInput
        ):
            style = "form-check-input"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        return super().build_widget_attrs(attrs, widget) | {
            "class": style + " is-invalid" * bool(self.errors)
        }


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = StyledField


class AmountField(forms.DecimalField):
    """Takes 33000, 33,000 and 33 000.50, as the pages themselves write amounts."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off"})
    default_error_messages = {
        "invalid": _("Enter an amount such as 12,500.50, with a point before the cents.")
    }

    def __init__(self, *, min_value: int | None = 0, **options: Any) -> None:
        limit = 10**WHOLE_DIGITS - 1
        super().__init__(
            min_value=-limit if min_value is None else min_value, max_value=limit, **options
        )

    def to_python(self, value: Any) -> Any:
        text = str(value if value is not None else "").strip()
        if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) and Policy.current().currency.decimals < 3:
            raise forms.ValidationError(self.error_messages["invalid"])
        if re.fullmatch(r"-?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?", text):
            text = re.sub("[, ]", "", text)
        return super().to_python(text)


class PercentField(forms.FloatField):
    """Shows a percentage, and holds a share."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=100, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else percent / 100


def reason_field() -> forms.CharField:
    return forms.CharField(
        label=_("Reason"), max_length=2000, widget=forms.Textarea(attrs={"rows": 3})
    )


class ReasonForm(forms.Form):
    reason = reason_field()


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name = self.cleaned_data.get("username")
        if not name or not self.cleaned_data.get("password"):
            return self.cleaned_data
        if not lockout.begin_attempt(name):
            raise forms.ValidationError(
                _(
                    "Too many failed logins. Wait %(minutes)d minutes, or ask an administrator "
                    "for a new password."
                ),
                params={"minutes": lockout.MINUTES},
            )
        cleaned = super().clean()
        lockout.forget(name)
        events.record(self.get_user(), "log in")
        return cleaned


def typed_name(text: str) -> str:
    """The name that someone gave to what they save."""
    return " ".join(text.replace("\0", "").split())[:100]


def require_valid(form: forms.BaseForm) -> None:
    """For a command that takes its options through a page's form."""
    for name, errors in form.errors.items():
        raise Refusal(f"{name}: {' '.join(map(str, errors))}")
