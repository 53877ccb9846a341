from argparse import ArgumentParser
from typing import Any

from apps.core.commands import bounded, text_table
from apps.jobs.commands import JobCommand
from apps.register.models import Batch


class Command(JobCommand):
    help = "List what was imported, or withdraw a wrong import."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list")
        actions.add_parser("withdraw").add_argument("number", type=bounded(int, 1, 10**9))

    def run(self, **options: Any) -> None:
        if options["action"] == "withdraw":
            result = self.run_job("withdraw", {"batch": options["number"]})
            if result["kept"]:
                self.say(f"Some rows stay, as other imports hold them too: {result['kept']}.")
            for name in result["paused"]:
                self.say(f"The source {name} is paused. It resumes when you next run it.")
            self.say(
                f"Import {options['number']} is withdrawn. Models that learned from it are not "
                "retrained."
            )
            return
        rows = [
            [
                own.name[:60],
                own.pk,
                own.kind,
                f"{own.created_at:%Y-%m-%d %H:%M}",
                own.summary["new"],
                own.summary["amended"],
                own.get_state_display(),
            ]
            for own in Batch.objects.exclude(state=Batch.State.LOADING)
        ]
        self.stdout.write(
            text_table(["files", "import", "kind", "loaded", "new", "amended", "state"], rows)
        )
