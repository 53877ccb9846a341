"""The mapping page's form: a mapping file, laid out by the administration's own columns."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.errors import Refusal
from apps.intake import fields
from apps.intake.mapping import Mapping

CONSTANTS = {
    "segment": _("Segment of every row"),
    "fiscal_year": _("Fiscal year of every row"),
    "office": _("Office of every row"),
}
SETTINGS = ("encoding", "decimal", "dates", "tin_digits", "activity_digits")
SEPARATOR = "|"
DECIMAL_MARKS = [
    ("", _("As the column shows")),
    (".", _("Point: 1,234.56")),
    (",", _("Comma: 1.234,56")),
]


def _digits(label: Any, help_text: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, required=False, min_value=0, max_value=40
    )


class MappingForm(forms.Form):
    scale = forms.DecimalField(
        label=_("Multiply amounts by"),
        min_value=Decimal("0.000001"),
        max_value=10**12,
        help_text=_("1000 if they are in thousands."),
    )
    decimal = forms.ChoiceField(
        label=_("Decimal mark"),
        required=False,
        choices=DECIMAL_MARKS,
    )
    dates = forms.ChoiceField(
        label=_("Dates"),
        required=False,
        choices=[
            ("", _("As the column shows")),
            ("day-first", _("Day first: 31/03/2024")),
            ("month-first", _("Month first: 03/31/2024")),
        ],
    )
    encoding = forms.CharField(
        label=_("Code page"),
        required=False,
        max_length=20,
        help_text=_("If names look garbled: cp1256 is Arabic."),
    )
    tin_digits = _digits(
        _("Digits in a tax number"), _("Puts back leading zeros. 0 keeps them as written.")
    )
    activity_digits = _digits(
        _("Digits in an activity code"), _("Puts back leading zeros. 0 keeps them as written.")
    )
    sheets = forms.CharField(
        label=_("Only these sheets"),
        required=False,
        max_length=500,
        help_text=_("Separated by |. Empty takes all that fit."),
    )
    values = forms.CharField(
        label=_("Translate values"),
        required=False,
        max_length=50_000,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text=_("One on each line, such as “segment: GE = LT”."),
    )

    def __init__(self, data: Any, kind: str, mapping: Mapping, headers: list[str]) -> None:
        initial = {name: getattr(mapping, name) for name in (*SETTINGS, "scale")} | {
            "sheets": f" {SEPARATOR} ".join(mapping.sheets),
            "values": "\n".join(
                f"{name}: {theirs} = {ours}"
                for name, table in mapping.values.items()
                for theirs, ours in table.items()
            ),
        }
        super().__init__(data, initial=initial)
        self.kind, self.mapping, self.headers = kind, mapping, headers
        for name, label in CONSTANTS.items():
            if name in fields.COLUMNS[kind]:
                self.fields[name] = forms.CharField(
                    label=label, required=False, max_length=100, initial=mapping.constants.get(name)
                )
        self.setting_names = list(self.fields)
        # What this page cannot show, such as a second use of one column, is kept as it is.
        self.unshown = {name: list(theirs) for name, theirs in mapping.sources.items()}
        for at, header in enumerate(headers):
            self._add_column(at, header)

    def _names(self, written: str, header: str) -> bool:
        """As in an import, "Margin" means "Margin %" only where no column has that very name."""
        exact = [own for own in (written, written.removeprefix("-")) if own in self.headers]
        return exact[0] == header if exact else fields.letters(written) == fields.letters(header)

    def _use_of(self, header: str) -> tuple[str, bool]:
        for name, theirs in self.unshown.items():
            for written in theirs:
                if self._names(written, header):
                    theirs.remove(written)
                    return name, written.startswith("-") and written != header
        ours = fields.our_name(self.kind, header) or ""
        unused = (
            header in self.mapping.ignore
            or ours in self.mapping.sources
            or ours in self.mapping.constants
        )
        return "" if unused else ours, False

    def _add_column(self, at: int, header: str) -> None:
        ours, flipped = self._use_of(header)
        choices: list[tuple[str, Any]] = [
            ("", _("Not used")),
            *((name, name) for name in fields.COLUMNS[self.kind]),
        ]
        if self.kind == "declarations":
            choices.append(
                (
                    ours if fields.is_indicator(ours) else fields.indicator_name(header),
                    _("An indicator"),
                )
            )
        only = next(
            (own for name, own in self.mapping.only.items() if self._names(name, header)),
            [],
        )
        made = {
            "use": forms.ChoiceField(
                label=_("Use %s as") % header, choices=choices, required=False, initial=ours
            ),
            "flip": forms.BooleanField(
                label=_("Flip the sign of %s") % header, required=False, initial=flipped
            ),
            "only": forms.CharField(
                label=_("Keep only rows where %s is") % header,
                required=False,
                max_length=2000,
                initial=f" {SEPARATOR} ".join(only),
            ),
        }
        for part, field in made.items():
            field.widget.attrs["aria-label"] = field.label
            self.fields[f"{part}_{at}"] = field

    def setting_fields(self) -> list[Any]:
        return [self[name] for name in self.setting_names]

    def column_fields(self) -> list[tuple[str, Any, Any, Any]]:
        return [
            (header, self[f"use_{at}"], self[f"flip_{at}"], self[f"only_{at}"])
            for at, header in enumerate(self.headers)
        ]

    def clean_values(self) -> dict[str, dict[str, str]]:
        tables: dict[str, dict[str, str]] = {}
        for line in filter(str.strip, self.cleaned_data["values"].splitlines()):
            name, _colon, rest = line.partition(":")
            theirs, equals, ours = rest.rpartition("=")
            if not equals:
                raise forms.ValidationError(_("Write each as “segment: GE = LT”."))
            tables.setdefault(name.strip(), {})[theirs.strip()] = ours.strip()
        return tables

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        columns = {name: theirs for name, theirs in self.unshown.items() if theirs}
        ignore, only = [], {}
        for at, header in enumerate(self.headers):
            if ours := given[f"use_{at}"]:
                columns.setdefault(ours, []).append(
                    "-" * (given[f"flip_{at}"] and fields.is_number(ours)) + header
                )
            elif fields.our_name(self.kind, header):
                ignore.append(header)
            if wanted := _several(given[f"only_{at}"]):
                only[header] = wanted
        constants = self.mapping.constants | {
            name: given[name] for name in CONSTANTS if name in given
        }
        mapping = replace(
            Mapping(**{name: None if given[name] == "" else given[name] for name in SETTINGS}),  # type: ignore[arg-type]
            scale=given["scale"],
            sheets=_several(given["sheets"]),
            values=given["values"],
            columns=columns,
            ignore=ignore,
            only=only,
            constants={name: value for name, value in constants.items() if value},
        )
        self.text = mapping.as_text()
        try:
            Mapping.parse(self.text, self.kind)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


def _several(text: str) -> list[str]:
    return [part.strip() for part in text.split(SEPARATOR) if part.strip()]
