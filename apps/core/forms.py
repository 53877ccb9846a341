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


# The ways to write a number, as its thousands mark and its decimal mark. Pages write the first.
_SPELLINGS = ((",", "."), (" ", "."), ("'", "."), (" ", ","), (".", ","))


def plain_number(typed: object) -> str:
    """`1,250.50`, `1 250,50` and `1.250,50` all give `1250.50`. Other text comes back as it is."""
    text = " ".join(str("" if typed is None else typed).split())
    for thousands, point in _SPELLINGS:
        whole = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|\d+"
        fraction = r"\.\d+" if point == "." else r",\d{1,2}"
        if re.fullmatch(rf"-?({whole})({fraction})?", text):
            return text.replace(thousands, "").replace(point, ".")
    return text


class AmountField(forms.DecimalField):
    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off"})
    default_error_messages = {
        "invalid": _("Enter an amount such as 12500.50, 12,500.50 or 12 500,50."),
        "ambiguous": _("That could be two amounts. Leave out the point between thousands."),
    }

    def __init__(self, *, min_value: int | None = 0, **options: Any) -> None:
        limit = 10**WHOLE_DIGITS - 1
        super().__init__(
            min_value=-limit if min_value is None else min_value, max_value=limit, **options
        )

    def to_python(self, value: Any) -> Any:
        doubtful = re.fullmatch(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*", str(value))
        if doubtful and Policy.current().currency.decimals < 3:
            raise forms.ValidationError(self.error_messages["ambiguous"])
        return super().to_python(plain_number(value))


class CountField(forms.IntegerField):
    """A whole number, which may be typed in groups of three digits."""

    widget = forms.TextInput(attrs={"inputmode": "numeric", "autocomplete": "off"})

    def to_python(self, value: Any) -> Any:
        # Django would read 1.000 as one.
        if re.search(r"\.\d{3}", text := plain_number(value)):
            raise forms.ValidationError(self.error_messages["invalid"])
        return super().to_python(text)


class LinesField(forms.CharField):
    """Lines of `name: value`, which the command line separates with semicolons."""

    def __init__(self, example: str, max_length: int = 20_000, **options: Any) -> None:
        super().__init__(widget=forms.Textarea(attrs={"rows": 5}), max_length=max_length, **options)
        self.example = example

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(
            f"{name}: {', '.join(part) if isinstance(part, list) else part}"
            for name, part in sorted(value.items())
        )

    def pairs(self, text: str) -> dict[str, str]:
        lines = [line.rpartition(":") for line in re.split(r"[\n;]", text) if line.strip()]
        pairs = {name.strip(): value.strip() for name, _colon, value in lines}
        if len(pairs) < len(lines) or not all(pairs) or not all(pairs.values()):
            raise self.wrong()
        return pairs

    def wrong(self) -> forms.ValidationError:
        return forms.ValidationError(
            _("Write each once, on a line of its own or after a semicolon, such as “%s”.")
            % self.example
        )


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
        try:
            cleaned = super().clean()
        except forms.ValidationError:
            lockout.record_failure(name)
            raise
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
