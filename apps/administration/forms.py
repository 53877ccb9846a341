from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.editing import EditingForm
from apps.core.models import Event, Office, Role, User


class UserForm(EditingForm, forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "full_name", "role", "office", "is_active"]
        help_texts = {
            "office": _(
                "A controller sees this office's taxpayers only. So does a head; a head with no "
                "office sees all."
            )
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # The event log names people by their user name, so it never changes.
        del self.fields["username" if self.instance.pk else "is_active"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("office") and given.get("role") not in (Role.CONTROLLER, Role.HEAD):
            self.add_error("office", _("Only a controller or a head can be limited to an office."))
        others = User.objects.filter(role=Role.ADMINISTRATOR, is_active=True).exclude(
            pk=self.instance.pk
        )
        stays = given.get("role") == Role.ADMINISTRATOR and given.get("is_active")
        if (
            self.instance.pk
            and self.instance.role == Role.ADMINISTRATOR
            and not stays
            and not others.exists()
        ):
            self.add_error("role", _("This is the only administrator. Add another first."))
        super().clean()
        return given


class OfficeForm(forms.ModelForm):
    class Meta:
        model = Office
        fields = ["name"]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if Office.by_name().get(name.casefold(), self.instance) != self.instance:
            raise forms.ValidationError(_("Another office has that name, or used to have it."))
        return name

    def save(self, commit: bool = True) -> Any:
        """Files, and the journals of earlier imports, go on finding it by its former names."""
        office, before = self.instance, self.initial.get("name")
        if before and before != office.name:
            office.former_names = sorted({*office.former_names, before} - {office.name})
        office.from_data = False
        return super().save(commit)


def _actions() -> list[tuple[str, Any]]:
    taken = Event.objects.order_by("action").values_list("action", flat=True).distinct()
    return [("", _("All")), *((action, action) for action in taken)]


class EventFilter(forms.Form):
    actor = forms.CharField(label=_("User name"), required=False, max_length=150)
    action = forms.ChoiceField(label=_("Action"), required=False, choices=_actions)
    subject = forms.CharField(label=_("Subject or tax number"), required=False, max_length=200)

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return Event.objects.none()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        if not (subject := chosen.pop("subject", None)):
            return Event.objects.filter(**chosen)
        overrides = Q(action__in=["add case", "remove case"], detail__contains=subject)
        return Event.objects.filter(Q(subject=subject) | overrides, **chosen)
