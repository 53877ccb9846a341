from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.core.errors import Refusal
from apps.core.models import Policy


class Command(commands.Command):
    help = "Show the administration's settings, or change some with NAME=VALUE."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("changes", nargs="*", metavar="NAME=VALUE")

    def run(self, **options: Any) -> None:
        from apps.administration.forms import SettingsForm
        from apps.scoring.policy import change_policy
        from apps.strategy.forms import RulesForm

        policy = Policy.current()
        changes = dict(change.partition("=")[::2] for change in options["changes"])
        current = {
            field.name: "" if field.value() is None else str(field.value()).replace("\n", "; ")
            for form_class in (SettingsForm, RulesForm)
            for field in form_class(None, policy)
        }
        if unknown := changes.keys() - current.keys():
            raise Refusal(
                f"There is no setting {', '.join(sorted(unknown))}. `veritas settings` lists them."
            )
        cleaned: dict[str, Any] = {}
        for form in (SettingsForm(current | changes, policy), RulesForm(current | changes, policy)):
            for name, errors in form.errors.items():
                raise Refusal(f"{name}: {' '.join(map(str, errors))}")
            cleaned |= {name: value for name, value in form.cleaned_data.items() if name in changes}
        change_policy(None, **policy.stored(cleaned))
        for name, value in (changes or current).items():
            self.stdout.write(f"{name}={value}")
