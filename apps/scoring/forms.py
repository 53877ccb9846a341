from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.editing import EditingForm
from apps.scoring.column_names import split_names
from apps.scoring.models import Schedule
from veritas_ml.options import BLEND, LAYER_ONE, LEARNER_NAMES, TrainingOptions


class TrainingForm(forms.Form):
    promote = forms.BooleanField(label=_("Promote it when it is trained"), required=False)
    learner = forms.ChoiceField(
        label=_("Learner of layer 1"),
        choices=[
            (BLEND, _("A blend, weighed on your audits")),
            *((name, LEARNER_NAMES[name]) for name in LAYER_ONE),
        ],
    )
    exclude = forms.CharField(
        label=_("Columns to leave out"),
        required=False,
        max_length=2000,
        help_text=_(
            "Separated by commas, as pages or files name them: for example Gross margin, x_penalty."
        ),
    )
    select_features = forms.BooleanField(
        label=_("Drop weak features by backward elimination"), required=False
    )
    architecture = forms.ChoiceField(
        label=_("Dual-head network"),
        choices=[
            ("compact", _("Compact: two layers")),
            ("paper", _("The paper's: five layers, slower")),
        ],
    )
    resample = forms.BooleanField(label=_("Balance the network's rows with SMOTE"), required=False)
    tune = forms.BooleanField(
        label=_("Tune the network's β, batch size and learning rate"), required=False
    )
    seed = forms.IntegerField(
        label=_("Seed"), min_value=0, max_value=2**31 - 1, initial=TrainingOptions.seed
    )

    def clean_exclude(self) -> list[str]:
        return split_names(self.cleaned_data["exclude"])

    def parameters(self) -> dict[str, Any]:
        options = dict(self.cleaned_data)
        return {"promote": options.pop("promote"), "options": options}


class ScheduleForm(EditingForm, forms.ModelForm):
    every_days = forms.TypedChoiceField(
        label=_("Retrain"),
        coerce=int,
        choices=[
            (0, _("Only when asked")),
            (1, _("Every day")),
            (7, _("Every week")),
            (30, _("Every 30 days")),
            (91, _("Every 13 weeks")),
        ],
    )
    promote = forms.BooleanField(
        label=_("Promote each new set, unless a column gives the answer away"), required=False
    )

    class Meta:
        model = Schedule
        fields = ["every_days", "promote"]
