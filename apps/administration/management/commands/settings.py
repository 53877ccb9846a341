from argparse import ArgumentParser
from typing import Any

from django.forms import BoundField

from apps.core import commands
from apps.core.errors import Refusal
from apps.core.forms import PercentField, require_valid
from apps.core.models import Policy


def _as_typed(field: BoundField) -> str:
    if field.value() is None:
        return ""
    return str(field.value()).replace("\n", "; ") + "%" * isinstance(field.field, PercentField)


def _as_posted(field: BoundField, typed: str) -> str:
    if not isinstance(field.field, PercentField) or not typed:
        return typed
    if not typed.endswith("%"):
        raise Refusal(f"{field.name}: write it as a percentage, such as 5%.")
    return typed.removesuffix("%")


class Command(commands.Command):
    help = "Show the administration's settings, or change some with NAME=VALUE."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "names", nargs="*", metavar="NAME[=VALUE]", help="a share is written 5%%"
        )

    def run(self, **options: Any) -> None:
        from apps.administration.settings_form import SettingsForm
        from apps.scoring.policy import change_policy
        from apps.strategy.forms import RulesForm

        policy, asked = Policy.current(), [name.partition("=") for name in options["names"]]
        fields = {own.name: own for form in (SettingsForm, RulesForm) for own in form(None, policy)}
        if unknown := {name for name, _, _ in asked} - fields.keys():
            raise Refusal(
                f"There is no setting {', '.join(sorted(unknown))}. `veritas settings` lists them."
            )
        changes = {name: value for name, equals, value in asked if equals}
        shown = {name: _as_typed(field) for name, field in fields.items()} | changes
        data = {name: _as_posted(fields[name], value) for name, value in shown.items()}
        cleaned: dict[str, Any] = {}
        for form in (SettingsForm(data, policy), RulesForm(data, policy)):
            require_valid(form)
            cleaned |= {name: value for name, value in form.cleaned_data.items() if name in changes}
        change_policy(None, **policy.stored(cleaned))
        for name in [name for name, _, _ in asked] or shown:
            self.stdout.write(f"{name}={shown[name]}")
