from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.intake.models import Kind, SavedMapping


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
