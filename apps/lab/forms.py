from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.intake import uploads
from apps.intake.mapping_form import DECIMAL_MARKS
from apps.lab import survey
from apps.lab.questions import QUESTIONS, RULES
from veritas_ml.options import LEARNER_NAMES


class TableForm(forms.Form):
    question = forms.ChoiceField(
        label=_("Question to the register"), choices=list(QUESTIONS.items())
    )
    sector = forms.CharField(
        label=_("Only this sector"),
        required=False,
        max_length=60,
        help_text=_("Such as Sales. Empty takes all."),
    )
    rule = forms.ChoiceField(label=_("What counts as a finding"), choices=list(RULES.items()))
    file = forms.FileField(
        label=_("Or a table of your own"),
        required=False,
        help_text=_("A row for each case, under a header. It is studied instead of the register."),
    )
    label = forms.CharField(label=_("Its column to predict"), required=False, max_length=200)
    decimal = forms.ChoiceField(
        label=_("Its decimal mark"),
        required=False,
        choices=DECIMAL_MARKS,
    )

    def clean(self) -> None:
        if self.cleaned_data.get("file") and not self.cleaned_data.get("label"):
            self.add_error("label", _("Name the column to predict."))

    def parameters(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not (file := given["file"]):
            return {
                "table": {name: given[name] for name in ("question", "sector", "rule")},
                "seed": 0,
            }
        table = {
            "file": uploads.keep(file.name, file.size, file),
            "label": given["label"],
            "decimal": given["decimal"],
        }
        return {"table": table, "seed": 0}


class FactorsForm(TableForm):
    def __init__(self, *given: Any, **options: Any) -> None:
        super().__init__(*given, **options)
        self.fields["label"].initial = survey.TARGET
        self.fields["file"].label = _("Or an expert survey")


class ComparisonForm(TableForm):
    folds = forms.IntegerField(label=_("Folds"), min_value=2, max_value=20, initial=10)
    learners = forms.MultipleChoiceField(
        label=_("Learners"),
        choices=list(LEARNER_NAMES.items()),
        initial=list(LEARNER_NAMES),
        widget=forms.CheckboxSelectMultiple,
    )

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            name: self.cleaned_data[name] for name in ("learners", "folds")
        }
