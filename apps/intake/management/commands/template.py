from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import commands
from apps.intake.fields import KINDS


class Command(commands.Command):
    help = "Write an empty file with our column names, as CSV or XLSX."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")

    def run(self, **options: Any) -> None:
        from apps.core import tables
        from apps.intake.checks import blank_table

        tables.save({options["kind"]: blank_table(options["kind"])}, options["out"])
