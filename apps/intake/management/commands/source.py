from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import events
from apps.core.commands import text_table
from apps.core.errors import Refusal
from apps.core.forms import require_valid
from apps.intake.commands import LoadingCommand, text_of
from apps.intake.fields import KINDS
from apps.intake.forms import SourceForm
from apps.intake.models import Source

LISTED = ("name", "kind", "variable", "every_hours", "paused")


class Command(LoadingCommand):
    help = "Add, run, list or remove a query on another database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="a source of that name is replaced").add_argument
        add("name")
        add("--kind", choices=KINDS, required=True)
        add("--query", type=Path, required=True, metavar="FILE")
        add("--mapping", type=Path, metavar="FILE")
        add("--variable", default=Source().variable, help="holds the URL; %(default)s by default")
        add("--every-hours", default=0, metavar="N", help="load it on this schedule")
        run = actions.add_parser("run")
        run.add_argument("name")
        self.add_loading(run)
        actions.add_parser("remove").add_argument("name")
        actions.add_parser("list")

    def run(self, **options: Any) -> None:
        if options["action"] == "list":
            self.stdout.write(text_table(LISTED, list(Source.objects.values_list(*LISTED))))
            return
        source = Source.objects.filter(name=options["name"]).first()
        if options["action"] == "add":
            texts = {name: text_of(options[name]) for name in ("query", "mapping")}
            form = SourceForm(options | texts, instance=source)
            require_valid(form)
            self.say(f"Saved. Try it with: veritas source run {form.keep(None).name!r} --dry-run")
        elif source is None:
            raise Refusal("There is no source of that name. `veritas source list` shows them.")
        elif options["action"] == "run":
            self.load("pull", {"source": source.pk}, options)
        else:
            events.record(None, "delete source", source, source.query)
            source.delete()
