from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from apps.core import commands
from apps.core.errors import Refusal
from apps.core.forms import require_valid
from apps.core.keys import KeyForm, revoke
from apps.core.models import ApiKey


class Command(commands.Command):
    help = "Add a key for the portal endpoint, revoke one, or list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        adding = actions.add_parser("add", help="prints the key, once, on standard output")
        add, answer = adding.add_argument, adding.add_mutually_exclusive_group().add_argument
        add("name")
        answer("--limited", action="store_true", help="the default: receipt and action only")
        answer("--scores", action="store_true", help="answer with the scores too")
        add("--test", action="store_true", help="check filings, and give a sample answer")
        add("--rate", default=ApiKey().rate, help="requests a second; %(default)s by default")
        actions.add_parser("revoke").add_argument("name", help="its name, or its prefix")
        actions.add_parser("list")

    def run(self, **options: Any) -> None:
        if options["action"] == "add":
            form = KeyForm(options)
            require_valid(form)
            self.stdout.write(form.issue(None))
            self.say("The key is shown only now.")
        elif options["action"] == "revoke":
            self._revoke(options["name"])
        else:
            rows = [
                [key.name, key.prefix, key.limited, key.test, key.rate, bool(key.revoked_at)]
                for key in ApiKey.objects.all()
            ]
            headings = ["name", "prefix", "limited", "test", "rate", "revoked"]
            self.stdout.write(commands.text_table(headings, rows))

    def _revoke(self, name: str) -> None:
        found = list(ApiKey.objects.filter(Q(name=name) | Q(prefix=name), revoked_at=None))
        if len(found) != 1:
            raise Refusal(
                f"{len(found)} keys in use are named {name!r}. `veritas apikey list` shows each "
                "key's prefix, which also names it."
            )
        revoke(found[0], None)
        self.say(f"{found[0]} is revoked.")
