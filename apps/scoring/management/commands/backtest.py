from argparse import ArgumentParser
from typing import Any

from apps.core.commands import SEED, text_table
from apps.core.money import grouped
from apps.jobs.commands import JobCommand
from apps.scoring.models import Backtest
from apps.scoring.presentation import labelled


def _span(interval: list[float]) -> str:
    return "{:.2f} to {:.2f}".format(*interval)


class Command(JobCommand):
    help = "Replay past years: the revenue that our ranking captures, beside the baselines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--seed", type=SEED)
        self.add_json(parser)

    def run(self, **options: Any) -> None:
        summary = Backtest.objects.get(
            pk=self.run_job("backtest", {"seed": options["seed"]})["backtest"]
        ).summary
        for skipped in summary["skipped"]:
            self.say("{segment} {year} was not tested: {cause}.".format(**skipped))
        if summary["synthetic"]:
            self.say("This data is synthetic. The figures say nothing about real audits.")
        if options["json"]:
            self.print_json(summary)
            return
        for segment, own in summary["segments"].items():
            self._print(segment, own)

    def _print(self, segment: str, own: dict[str, Any]) -> None:
        years, rows = own["years"], []
        for year in years:
            if year["guessing"]:
                self.say(
                    f"{segment} {year['year']}: the model could not be told from guessing, so it "
                    "ranked by the likely amount alone."
                )
        for overall in labelled(own["rankings"]):
            name, against = overall["name"], own["veritas_against"].get(overall["name"])
            rows.append(
                [
                    overall["label"],
                    *(f"{year['rankings'][name]['captured_share']:.2f}" for year in years),
                    f"{overall['captured_share']:.2f} ({_span(overall['interval'])})",
                    f"{overall['hit_rate']:.0%}",
                    f"{against['ratio']:.2f} ({_span(against['interval'])})" if against else "",
                ]
            )
        headings = [
            "Captured share",
            *(str(year["year"]) for year in years),
            "Mean (90%)",
            "Hit rate",
            "Ours ÷ this (90%)",
        ]
        totals = [
            [
                year["year"],
                f"{year['rows']:,}",
                *map(
                    grouped,
                    (
                        year["actual"],
                        *(year["forecast"][key] for key in ("expected", "low", "high")),
                    ),
                ),
            ]
            for year in years
        ]
        self.stdout.write(
            f"{segment}, by the year in which audits opened\n\n{text_table(headings, rows)}\n\n"
        )
        self.stdout.write(
            text_table(["Year", "Declarations", "Recovered", "Forecast", "Low", "High"], totals)
            + "\n\n"
        )
