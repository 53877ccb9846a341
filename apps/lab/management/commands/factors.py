from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core.commands import text_table
from apps.lab.commands import ExperimentCommand
from apps.lab.presentation import verdict

SHARES = ("importance", "low", "high", "connection_weight")


class Command(ExperimentCommand):
    help = "Give each factor's share of importance, from an expert survey or the register."
    column = "--target"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--template", type=Path, metavar="FILE", help="write a blank survey, and stop"
        )

    def run(self, **options: Any) -> None:
        if options["template"]:
            from apps.core import tables
            from apps.lab import survey

            tables.save(survey.template(), options["template"])
            self.say(
                "Have each expert rate every column from 1 to 5, then use --target "
                f"{survey.TARGET}."
            )
            return
        result = self.experiment("factors", options)
        if result["ranked"] and not options["json"]:
            rows = [
                [own["name"], own["tier"], *(f"{own[name]:.1f}%" for name in SHARES)]
                for own in result["factors"]
            ]
            self.stdout.write(text_table(["factor", "tier", *SHARES], rows))
        self.say(verdict(result))
