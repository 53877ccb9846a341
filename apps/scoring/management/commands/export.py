from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import events
from apps.core.commands import AMOUNT, YEAR, counted
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.scoring.commands import ScoringCommand


class Command(ScoringCommand):
    help = "Write declarations, outcomes, taxpayers or scores to CSV or XLSX."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=["declarations", "outcomes", "taxpayers", "scores"])
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")
        parser.add_argument("--year", type=YEAR)
        parser.add_argument(
            "--threshold", type=AMOUNT, help="for scores: the T of p_above_threshold"
        )
        parser.add_argument(
            "--all-versions",
            action="store_true",
            help="for declarations: not only the current ones",
        )

    def run(self, **options: Any) -> None:
        from apps.core import tables
        from apps.register import exports

        kind = options["kind"]
        path = options["out"]
        year = options["year"]
        policy = Policy.current()
        tables.format_of(path)
        if options["threshold"] is not None and kind != "scores":
            raise Refusal("--threshold applies to scores only.")
        if options["all_versions"] and kind != "declarations":
            raise Refusal("--all-versions applies to declarations only.")
        if kind == "scores":
            from apps.scoring.exports import scores

            self.refresh_scores()
            table = scores(policy, year, options["threshold"])
        elif kind == "declarations":
            table = exports.declarations(policy, year, all_versions=options["all_versions"])
        else:
            table = exports.outcomes(policy, year) if kind == "outcomes" else exports.taxpayers()
        tables.save({kind: table}, path, "SYNTHETIC DATA" if policy.synthetic else "")
        events.record(None, "export", kind, f"{len(table)} rows")
        self.say(f"Wrote {counted(len(table), 'row')} to {path}.")
