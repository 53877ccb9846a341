"""What `plan` and `whatif` share, so that the same options give the same figures."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from apps.core.commands import SEED, YEAR, bounded
from apps.core.errors import Refusal
from apps.core.models import Office, Segment
from apps.planning.brief import Brief
from apps.planning.quarters import Quarter
from apps.scoring.cautions import cautions
from apps.scoring.commands import ScoringCommand

MOST_CASES = 1_000_000


def _quarter(text: str) -> str:
    try:
        return str(Quarter.parse(text))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


class PlanningCommand(ScoringCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--segment", type=str.upper, choices=Segment.values, required=True)
        add("--quarter", type=_quarter, required=True, help="such as 2024Q1; expiry counts from it")
        add(
            "--capacity",
            type=bounded(int, 1, MOST_CASES),
            required=True,
            help="the number of audits",
        )
        add("--year", type=YEAR, action="append", help="only this fiscal year; may be repeated")
        add("--office", help="only this office's taxpayers")
        add(
            "--random-share",
            type=bounded(float, 0, 1),
            help="the share drawn at random; 0.05 unless the director has set it",
        )
        add("--seed", type=SEED, help="for the random draw, in place of the install's secret one")
        add("--fill", action="store_true", help="if too few qualify, go on below the threshold")
        self.add_json(parser)

    def planner(self, options: dict[str, Any], **more: Any) -> Any:
        from apps.planning.outlook import Planner

        office = (
            Office.objects.filter(name__iexact=options["office"]).first()
            if options["office"]
            else None
        )
        if options["office"] and not office:
            raise Refusal(f"There is no office named {options['office']!r}.")
        self.refresh_scores()
        brief = Brief(
            years=sorted(set(options["year"] or [])),
            office=office.pk if office else None,
            **{
                name: options[name]
                for name in ("segment", "quarter", "capacity", "random_share", "fill")
            },
            **more,
        )
        planner = Planner(brief, options["seed"])
        for caution in cautions(planner.model_set, brief.segment):
            self.say(caution)
        return planner
