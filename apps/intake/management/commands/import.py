from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.intake import uploads
from apps.intake.commands import LoadingCommand, text_of
from apps.intake.fields import KINDS


def _file(path: Path, queued: bool) -> dict[str, str]:
    if not queued:
        return {"name": path.name or str(path), "path": str(path.resolve())}
    with path.open("rb") as stream:
        return uploads.keep(path.name, path.stat().st_size, stream)


class Command(LoadingCommand):
    help = "Check every row of some files, then load them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--mapping",
            type=Path,
            metavar="FILE",
            help="a TOML file that maps your columns to ours",
        )
        self.add_loading(parser)

    def run(self, **options: Any) -> None:
        parameters = {
            "kind": options["kind"],
            "mapping": text_of(options["mapping"]),
            "files": [_file(path, options["queue"]) for path in options["files"]],
        }
        self.load("import", parameters, options)
