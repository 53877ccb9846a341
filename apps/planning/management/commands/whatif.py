import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from apps.core.commands import AMOUNT, text_table
from apps.core.models import Strategy
from apps.core.money import grouped
from apps.planning.commands import PlanningCommand

SHOWN = ("threshold", "qualifying", "selected", "expected_recovery", "low", "high")


def _amounts(text: str) -> list[float]:
    if re.search(r",0\d\d", text):
        raise ArgumentTypeError("a comma separates thresholds, so write 10,000 as 10000")
    return [AMOUNT(part) for part in text.split(",")]


class Command(PlanningCommand):
    help = "Compare what each threshold and strategy would list and recover."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--thresholds", type=_amounts, required=True, metavar="T,T,…")
        parser.add_argument(
            "--strategy",
            choices=Strategy.values,
            action="append",
            help="only this one; may be repeated",
        )

    def run(self, **options: Any) -> None:
        planner = self.planner(options)
        rows = [
            planner.outlook(strategy, threshold).figures()
            for strategy in options["strategy"] or Strategy.values
            for threshold in options["thresholds"]
        ]
        if options["json"]:
            self.print_json(
                {
                    "model_set": planner.model_set.pk,
                    "eligible": len(planner.pool.candidates),
                    "rows": rows,
                }
            )
            return
        cells = [
            [
                row["strategy"],
                *(f"{row[name]:,}" if name in SHOWN[1:3] else grouped(row[name]) for name in SHOWN),
            ]
            for row in rows
        ]
        self.stdout.write(text_table(["strategy", *SHOWN], cells))
        self.say("Low and high bound a 90% interval. Forecasts are learned from audited firms.")
