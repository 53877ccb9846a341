"""What `import` and `source run` share: their options, and their report."""

import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.core import files
from apps.core.commands import counted
from apps.core.models import Policy
from apps.jobs.commands import JobCommand


def text_of(path: Path | None) -> str:
    from apps.intake.read_text import decode

    return decode(path.name, path.read_bytes(), Policy.current().encoding)[0] if path else ""


class LoadingCommand(JobCommand):
    def add_loading(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--skip-invalid",
            action="store_true",
            help="load the good rows, and write out the others",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="check and summarise, but store nothing"
        )
        parser.add_argument(
            "--rejects",
            type=Path,
            metavar="FOLDER",
            help="where rejected rows go; by default rejects/ in VERITAS_HOME",
        )
        self.add_json(parser)
        self.add_queue(parser)

    def load(self, job: str, parameters: dict[str, Any], options: dict[str, Any]) -> None:
        self.options = options
        parameters |= {name: options[name] for name in ("skip_invalid", "dry_run")}
        if options["queue"]:
            self.enqueue(job, parameters)
            return
        result = self.run_job(job, parameters, on_refusal=self._report_refusal)
        self._report(result)
        counts = "{new:,} new, {amended:,} amended, {unchanged:,} unchanged".format(**result)
        counts += f", {result['rejected']:,} rejected" if result["rejected"] else ""
        ending = " Nothing was stored: this was a dry run." if options["dry_run"] else ""
        ending += f" This is import {result['batch']}." if "batch" in result else ""
        self.say(f"{result['kind'].capitalize()}: {counts}.{ending}")

    def _report_refusal(self, result: dict[str, Any]) -> None:
        if result:
            self._report(result)
            self.say("Correct them, or load the other rows with --skip-invalid.")

    def _write_rejects(self, result: dict[str, Any]) -> None:
        from apps.core import tables

        wanted = self.options["skip_invalid"] or self.options["rejects"] or result["more_problems"]
        keys = [reject.pop("key") for reject in result["rejects"]]
        for reject, key in zip(result["rejects"], keys, strict=True):
            if wanted:
                folder = self.options["rejects"] or settings.HOME / "rejects"
                folder.mkdir(parents=True, exist_ok=True)
                stem = re.sub(r"[^\w.]+", "-", reject["name"]).strip("-.")[:100]
                path = folder / f"{stem}.{key.partition('/')[2].replace('/', '-')}.rejects.csv"
                with tables.replacing(path) as stream:
                    stream.write(files.get(key))
                reject["path"] = str(path)
                self.say(f"Every rejected row, with its problems, is in {path}")
        for key in keys:
            files.remove(key)

    def _report(self, result: dict[str, Any]) -> None:
        from apps.intake.problems import sentence

        for file in result["files"]:
            how = ", ".join(
                value if key == "format" else f"{key} {value}"
                for key, value in file["read_as"].items()
            )
            self.say(f"{file['name']}: {counted(file['rows'], 'row')} ({how})")
            if file["unused_columns"]:
                self.say(f"  Columns not used: {', '.join(file['unused_columns'])}")
            if file["filtered_rows"]:
                self.say(f"  Left out by [only]: {counted(file['filtered_rows'], 'row')}")
            if file["skipped_rows"]:
                self.say(
                    "  Skipped as totals, notes or headers: rows "
                    f"{', '.join(map(str, file['skipped_rows'][:20]))}"
                )
        if result["names"]:
            self.say(f"Some names: {'; '.join(result['names'])}")
        if self.options["dry_run"]:
            for name, column in result["totals"].items():
                self.say(f"  {name}: total {column['total']}, {column['empty']:,} empty")
        for line in [*result["notices"], *map(sentence, result["problems"])]:
            self.say(line)
        self._write_rejects(result)
        if self.options["json"]:
            self.print_json(result)
