import json
from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.conf import settings
from django.db import connection

from apps.core.accounts import add_user, new_password
from apps.core.commands import PORT, SEED, bounded, text_table
from apps.core.errors import Refusal
from apps.core.forms import require_valid
from apps.core.keys import KeyForm
from apps.core.models import ApiKey, Office, Policy, Role, User
from apps.core.schema import ensure_schema
from apps.jobs import queue
from apps.jobs.commands import JobCommand
from apps.jobs.processes import check_port, supervise

DEFAULTS = {"size": 20_000, "seed": 1, "inflation": 0.03}
PAPER_THRESHOLDS = {"sme_threshold": 2_000_00, "lt_threshold": 33_000_00}


class Command(JobCommand):
    help = "Build a synthetic administration in a home of its own, and serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--port", type=PORT, default=8000)
        add(
            "--size",
            type=bounded(int, 1_000, 10_000_000),
            help="declarations, over five years; 20,000 by default",
        )
        add("--seed", type=SEED)
        add("--inflation", type=bounded(float, 0, 5), help="a year; 0.03 by default")
        add(
            "--rebuild",
            action="store_true",
            help="discard the demo that is there, with all work done in it",
        )
        add("--no-serve", action="store_true", help="build it, and stop")

    def run(self, **options: Any) -> None:
        if not options["no_serve"]:
            check_port(options["port"])
        record = settings.HOME / "demo.json"
        asked = {name: options[name] for name in DEFAULTS if options[name] is not None}
        if options["rebuild"] or not record.exists():
            record.unlink(missing_ok=True)
            built = DEFAULTS | asked
            logins = self._build(**built)
            key = KeyForm({"name": "demo portal", "scores": True, "rate": ApiKey().rate})
            require_valid(key)
            record.touch(mode=0o600)
            record.write_text(
                json.dumps({"built": built, "logins": logins, "key": key.issue(None)})
            )
        demo = json.loads(record.read_text())
        if any(demo["built"][name] != value for name, value in asked.items()):
            raise Refusal(
                f"The demo here was built with {demo['built']}. Add --rebuild to replace it."
            )
        self.say(
            "All of this data is synthetic. To use other commands on it: "
            f"VERITAS_HOME={settings.HOME}\n"
        )
        self.stdout.write(text_table(["login", "password"], list(demo["logins"].items())))
        self.stdout.flush()
        if "key" in demo:
            self.say(f"\nA portal key that answers with scores: {demo['key']}")
        if not options["no_serve"]:
            supervise(
                options["port"], lambda url: self.say(f"\nServing at {url} (Ctrl-C stops it)")
            )

    def _start_afresh(self) -> None:
        from apps.register.models import Taxpayer

        if not Policy.current().synthetic and (Taxpayer.objects.exists() or User.objects.exists()):
            raise Refusal(
                f"{settings.HOME} holds data that is not the demo's. Set VERITAS_HOME to another "
                "folder."
            )
        if Policy.current().synthetic:
            connection.close()
            for path in settings.HOME.glob("*.sqlite3*"):
                path.unlink()
            ensure_schema()
        Policy.objects.update_or_create(
            pk=1, defaults={"synthetic": True, "currency_code": "USD", **PAPER_THRESHOLDS}
        )

    def _build(self, size: Any, seed: Any, inflation: float) -> dict[str, str]:
        from apps.demo.desks import furnish
        from apps.demo.economy import OFFICES
        from apps.demo.files import economy_of, write_files

        self._start_afresh()
        self.say(f"Making up about {size:,} declarations.")
        today = date.today()
        economy = economy_of(size, seed, today, inflation)
        for kind, path in write_files(settings.HOME / "files", economy, seed, today).items():
            self.run_job(
                "import", {"kind": kind, "files": [{"name": path.name, "path": str(path)}]}
            )
        self.run_job("train", {"options": {"seed": seed}})
        logins = {role: new_password() for role in Role.values}
        offices = {Role.CONTROLLER.value: Office.named(OFFICES[0])[0]}
        staff = {
            role: add_user(role, role=role, office=offices.get(role), password=password, by=None)
            for role, password in logins.items()
        }
        furnish(economy, staff, today)
        self.run_job("score")
        queue.create("backtest", {}, None)
        return logins
