from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import commands, events


class Command(commands.Command):
    help = "Load a backup into a new install, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, **options: Any) -> None:
        from apps.administration.archive import restore

        with options["file"].open("rb") as stream:
            rows = restore(stream)
        events.record(None, "restore", options["file"].name)
        self.say(f"Restored {sum(rows.values()):,} rows.")
