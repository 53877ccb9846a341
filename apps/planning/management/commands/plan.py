from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import events
from apps.core.commands import AMOUNT, counted
from apps.core.models import Strategy
from apps.core.money import grouped
from apps.planning.commands import PlanningCommand


class Command(PlanningCommand):
    help = "Draft a quarter's audit list, and write it to CSV or XLSX."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")
        parser.add_argument(
            "--threshold", type=AMOUNT, help="the recovery that an audit should reach"
        )
        parser.add_argument("--strategy", choices=Strategy.values)

    def run(self, **options: Any) -> None:
        from apps.core import tables
        from apps.planning import exports
        from apps.planning.drafting import Draft
        from apps.planning.eligibility import LEFT_OUT

        tables.format_of(options["out"])
        planner = self.planner(
            options, threshold=options["threshold"], strategy=options["strategy"]
        )
        draft = Draft(planner)
        plan, outlook = draft.save(None), draft.outlook
        policy, counts = planner.policy, plan.counts
        tables.save(
            exports.sheets(plan, plan.cases.all(), policy),
            options["out"],
            exports.mark_of(plan, policy),
        )
        events.record(None, "export", plan)

        if left_out := [
            f"{count:,} {LEFT_OUT[rule]}" for rule, count in counts["left_out"].items() if count
        ]:
            self.say(f"Left out: {'; '.join(left_out)}.")
        self.say(
            f"Of {counts['eligible']:,} eligible taxpayers, {counts['qualifying']:,} qualify "
            f"(strategy {outlook.brief.strategy}, threshold {grouped(outlook.reading.threshold)})."
        )
        if outlook.is_short and counts["eligible"] > len(outlook.cases) + counts["dismissed"]:
            self.say(
                "That is fewer than the capacity. --fill adds the next best, marked as below the "
                "threshold."
            )
        if outlook.passed_over:
            self.say(f"Dismissed firms that would have been listed: {len(outlook.passed_over):,}.")
        self.say(
            f"Wrote draft plan {plan.pk} to {options['out']}: "
            f"{counted(len(outlook.cases), 'case')}, expected to recover {grouped(plan.expected)} "
            f"(90% interval {grouped(plan.low)} to {grouped(plan.high)})."
        )
        if options["json"]:
            self.print_json({"plan": plan.pk, **outlook.counts, **outlook.figures()})
