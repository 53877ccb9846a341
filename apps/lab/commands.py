"""What `lab` and `factors` share: the table that they study."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core.commands import SEED
from apps.core.errors import Refusal
from apps.jobs.commands import JobCommand
from apps.lab.questions import QUESTIONS, RULES


class ExperimentCommand(JobCommand):
    column: str  # the option that names what to predict

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            type=Path,
            metavar="FILE",
            help="any table; without one, the register",
        )
        parser.add_argument("--seed", type=SEED, default=0)
        self.add_json(parser)
        add = parser.add_argument_group("with a file").add_argument
        add(self.column, dest="label", metavar="COLUMN", help="what to predict")
        add("--group", metavar="COLUMN", help="its rows stay in one fold; tin by default")
        add("--decimal", choices=[".", ","], help="the decimal mark, if the file leaves doubt")
        add = parser.add_argument_group("on the register").add_argument
        add("--question", choices=QUESTIONS, help="sme by default")
        add("--sector")
        add("--rule", choices=RULES, help="income: assessed is at least 15%% above declared")

    def experiment(self, kind: str, options: dict[str, Any], **more: Any) -> dict[str, Any]:
        of_file = {"label": "", "group": "", "decimal": ""}
        of_register = {"question": "sme", "sector": "", "rule": "recovery"}
        path = options["file"]
        own, other = (of_file, of_register) if path else (of_register, of_file)
        if any(options[name] for name in other) or (path and not options["label"]):
            raise Refusal(
                f"Give a FILE with {self.column}, or else no file and --question, --sector or "
                "--rule."
            )
        table: dict[str, Any] = {name: options[name] or default for name, default in own.items()}
        if path:
            table["file"] = {"name": path.name, "path": str(path.resolve())}
        result = self.run_job(kind, {"table": table, "seed": options["seed"], **more})
        for notice in result["notices"]:
            self.say(notice)
        if options["json"]:
            self.print_json(result)
        return result
