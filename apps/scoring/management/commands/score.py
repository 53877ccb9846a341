from argparse import ArgumentParser
from typing import Any

from apps.scoring.commands import ScoringCommand


class Command(ScoringCommand):
    help = "Score what the active model set has not scored, or whose inputs have changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_json(parser)
        self.add_queue(parser)

    def run(self, **options: Any) -> None:
        if options["queue"]:
            self.enqueue("score", {})
            return
        result = self.run_job("score")
        self.report_scoring(result)
        if options["json"]:
            self.print_json(result)
