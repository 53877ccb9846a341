from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.core.models import User
from apps.jobs.processes import supervise


class Command(commands.Command):
    help = "Run the web server, the workers and the schedule, on 127.0.0.1."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=commands.PORT, default=8000)

    def run(self, **options: Any) -> None:
        if not User.objects.exists():
            self.say("Nobody can log in yet. Run: veritas user add NAME --role administrator")
        supervise(options["port"], lambda url: self.say(f"Serving at {url} (Ctrl-C stops it)"))
