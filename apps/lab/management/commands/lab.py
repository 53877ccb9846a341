from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from apps.core.commands import bounded, text_table
from apps.lab.commands import ExperimentCommand
from apps.lab.presentation import ranked
from veritas_ml.options import LEARNER_NAMES, MEASURES


def _learners(text: str) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if unknown := [name for name in names if name not in LEARNER_NAMES]:
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(LEARNER_NAMES)}")
    return names


class Command(ExperimentCommand):
    help = "Compare learners by cross-validation, on the register or on any labelled table."
    column = "--label"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--learners",
            type=_learners,
            default=list(LEARNER_NAMES),
            metavar="A,B",
            help=f"by default all: {', '.join(LEARNER_NAMES)}",
        )
        parser.add_argument("--folds", type=bounded(int, 2, 20), default=10)

    def run(self, **options: Any) -> None:
        result = self.experiment(
            "compare", options, learners=options["learners"], folds=options["folds"]
        )
        if options["json"]:
            return
        rows = [
            [name, *(f"{own[each]:.3f} ±{own['spread'][each]:.3f}" for each in MEASURES)]
            for name, own in ranked(result)
        ]
        rows.append(
            [
                "(best constant answer)",
                *(f"{result['baseline'][each]:.3f}       " for each in MEASURES),
            ]
        )
        self.stdout.write(text_table(["learner", *MEASURES], rows))
        self.say(
            f"{result['rows']:,} rows, {result['positives']:,} positive. ± is the standard "
            f"deviation across {result['folds']} folds."
        )
