from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from django.conf import settings

from apps.core import commands, events
from apps.core.errors import Refusal


class Command(commands.Command):
    help = "Write everything to one file. The service can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")

    def run(self, **options: Any) -> None:
        from apps.administration.archive import back_up, held_data
        from apps.core.tables import replacing

        path = options["out"]
        if path.is_dir() or not path.parent.is_dir():
            raise Refusal(f"{path} must name a file, in a folder that exists.")
        if path.exists() and path.resolve().parent == settings.HOME and not is_zipfile(path):
            raise Refusal(f"{path} is one of this install's own files. Choose another name.")
        if not held_data():
            raise Refusal("There is nothing to back up here. Check VERITAS_HOME and DATABASE_URL.")
        events.record(None, "back up", path.name)
        with replacing(path) as stream:
            rows = back_up(stream)
        self.say(
            f"Wrote {sum(rows.values()):,} rows to {path}. It is not encrypted: keep it secret."
        )
