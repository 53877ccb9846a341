import sys
from argparse import ArgumentParser
from typing import Any

from apps.core import commands, lockout
from apps.core.accounts import add_user, new_password, reset_password
from apps.core.errors import Refusal
from apps.core.models import Office, Role, User


class Command(commands.Command):
    help = "Add a user, give one a new password, or list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="prints the new user's password on standard output")
        reset = actions.add_parser("reset", help="sets a new password, and ends a lock-out")
        actions.add_parser("list")
        for action in (add, reset):
            action.add_argument("name")
            action.add_argument(
                "--password-stdin", action="store_true", help="read the password; else one is made"
            )
        add.add_argument("--role", choices=Role.values, required=True)
        add.add_argument("--office", help="limits a controller or head to that office's taxpayers")

    def run(self, **options: Any) -> None:
        if options["action"] == "list":
            self._list()
            return
        name = options["name"]
        password = (
            sys.stdin.readline().rstrip("\r\n") if options["password_stdin"] else new_password()
        )
        if options["action"] == "add":
            add_user(
                name, role=options["role"], office=self._office(options), password=password, by=None
            )
        elif user := User.objects.filter(username=name).first():
            reset_password(user, password, None)
        else:
            raise Refusal(f"There is no user named {name!r}.")
        self.say(
            f"{name} can log in"
            + ("." if options["password_stdin"] else " with this password, shown only now:")
        )
        if not options["password_stdin"]:
            self.stdout.write(password)

    def _list(self) -> None:
        users = list(User.objects.select_related("office"))
        rows = [
            [user.username, user.role, user.office or "", "yes" if user.is_active else "no"]
            for user in users
        ]
        self.stdout.write(commands.text_table(["name", "role", "office", "active"], rows))
        if locked := lockout.locked_out(user.username for user in users):
            self.say(f"Locked out after failed logins: {', '.join(sorted(locked))}.")

    def _office(self, options: dict[str, Any]) -> Office | None:
        if not (name := " ".join((options["office"] or "").split())):
            if options["role"] == Role.CONTROLLER:
                self.say("With no --office, a controller sees only taxpayers that have no office.")
            return None
        if options["role"] not in (Role.CONTROLLER, Role.HEAD):
            raise Refusal("Only a controller or a head can be limited to an office.")
        office, created = Office.named(name)
        if created:
            self.say(f"There was no office named {name!r}, so it was added.")
        return office
