"""Forms that edit stored values without undoing what somebody else has changed meanwhile."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.utils.translation import gettext as _


def _as_text(value: Any) -> str:
    """A value as a browser would send it back."""
    if isinstance(value, bool):
        return "on" * value
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


class EditingForm(forms.BaseForm):
    """It carries the values that its page showed, in a hidden field.

    When the page turns out to be out of date, it is shown again. A field that the user changed
    then keeps what they typed, and every other field takes the value that is stored now.
    """

    def stored_values(self) -> dict[str, str]:
        return {
            name: _as_text(field.prepare_value(self.get_initial_for_field(field, name)))
            for name, field in self.fields.items()
        }

    def shown(self) -> str:
        return json.dumps(self.stored_values())

    def _shown_before(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(self.data.get("shown", "")))
        return {}

    def changed_by_others(self) -> list[str]:
        """A sentence for each field whose stored value is not the one that the page showed."""
        before = self._shown_before()
        return [
            _("“%(field)s” was changed meanwhile, to: %(value)s")
            % {"field": self.fields[name].label, "value": self._in_words(name, value)}
            for name, value in self.stored_values().items()
            if before.get(name, value) != value
        ]

    def _in_words(self, name: str, value: str) -> object:
        field = self.fields[name]
        if isinstance(field, forms.BooleanField):
            return _("yes") if value else _("no")
        labels = {str(choice): label for choice, label in getattr(field, "choices", ())}
        return labels.get(value, value) if value else _("empty")

    def full_clean(self) -> None:
        if before := self._shown_before():
            data = self.data.copy()  # type: ignore[attr-defined]
            for name, value in self.stored_values().items():
                if _as_text(data.get(name)) == before.get(name):
                    data[name] = value
            self.data = data
        super().full_clean()
