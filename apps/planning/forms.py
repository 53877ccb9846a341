"""The forms of a plan's page."""

from typing import Any

from django import forms
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _

from apps.core.access import restrict
from apps.core.forms import reason_field
from apps.core.models import Office, User
from apps.planning.models import Case
from apps.register.models import Source, Taxpayer
from apps.register.search import spellings


class CaseFilter(forms.Form):
    q = forms.CharField(label=_("Name or tax number"), required=False, max_length=100)
    state = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("All")), *Case.State.choices]
    )
    source = forms.ChoiceField(
        label=_("Source"), required=False, choices=[("", _("All")), *Source.choices]
    )
    office = forms.ModelChoiceField(
        Office.objects.all(), label=_("Office"), required=False, empty_label=_("All")
    )


class AddCaseForm(forms.Form):
    tin = forms.CharField(label=_("Tax number"), max_length=40)
    reason = reason_field()

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.user = user

    def clean_tin(self) -> Taxpayer:
        visible = restrict(Taxpayer.objects.published(), self.user, "office")
        typed = self.cleaned_data["tin"]
        if taxpayer := visible.filter(tin__in=spellings(typed)).order_by(Length("tin")).first():
            return taxpayer
        raise forms.ValidationError(
            _("There is no taxpayer with this tax number among those that you can see.")
        )


class CasesForm(forms.Form):
    """Assigns or removes the ticked cases, or all that match the page's filters."""

    all = forms.BooleanField(required=False)
    assignee = forms.CharField(required=False)
    reason = forms.CharField(label=_("Reason for removing"), required=False, max_length=2000)

    @property
    def ticked(self) -> set[int]:
        listed = self.data.getlist("case") if self.is_bound else []  # type: ignore[attr-defined]
        return {int(pk) for pk in listed if pk.isdecimal() and len(pk) < 15}
