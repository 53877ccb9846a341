import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core import events
from apps.core.editing import EditingForm
from apps.core.errors import Refusal
from apps.core.models import User
from apps.intake.mapping import Mapping
from apps.intake.models import Kind, SavedMapping, Source


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(SeveralFilesField, self).clean(file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("What the files hold"),
        choices=Kind,
        widget=forms.RadioSelect,
        initial=Kind.DECLARATIONS,
    )
    chosen = SeveralFilesField(
        label=_("Files"),
        help_text=_(
            "CSV, XLSX, XLS, ODS or Parquet. Choose a balance sheet and its income statement "
            "together, and they are joined."
        ),
    )
    mapping = forms.ModelChoiceField(
        SavedMapping.objects.all(),
        label=_("Saved mapping"),
        required=False,
        empty_label=_("None: match the columns next"),
    )

    def clean(self) -> None:
        saved = self.cleaned_data.get("mapping")
        if saved and saved.kind != self.cleaned_data.get("kind"):
            self.add_error("mapping", _("That mapping is for %s.") % saved.kind)


class SourceForm(EditingForm, forms.ModelForm):
    class Meta:
        model = Source
        fields = ["name", "kind", "variable", "query", "mapping", "every_hours", "paused"]

    def __init__(self, *given: Any, **options: Any) -> None:
        super().__init__(*given, **options)
        if not self.instance.paused:
            del self.fields["paused"]

    def clean_query(self) -> str:
        query = str(self.cleaned_data["query"]).removesuffix(";").rstrip()
        if ";" in query or not re.match(
            r"(\s|\(|--[^\n]*\n|/\*([^*]|\*(?!/))*\*/)*(select|with)\b", query, re.I
        ):
            raise forms.ValidationError(
                _("Write one SELECT, with no semicolon in it, not even in a comment.")
            )
        return query

    def clean_mapping(self) -> str:
        try:
            Mapping.parse(
                self.cleaned_data["mapping"], self.cleaned_data.get("kind", Kind.DECLARATIONS)
            )
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return str(self.cleaned_data["mapping"])

    def keep(self, by: User | None) -> Source:
        source: Source = self.save()
        events.record(by, "save source", source, source.query)
        return source
