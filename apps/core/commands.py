"""What every `veritas` command shares: a ready database, and failures without a traceback."""

import json
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any

from django.core.management import BaseCommand
from django.core.serializers.json import DjangoJSONEncoder
from django.db import OperationalError

from apps.core.errors import Refusal
from apps.core.schema import ensure_schema


def bounded(kind: type, low: float, high: float) -> Callable[[str], Any]:
    """An argument type: a number within limits."""

    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            noun = "whole number" if kind is int else "number"
            raise ArgumentTypeError(f"{text!r} is not a {noun} from {low:,} to {high:,.0f}")
        return value

    return parse


SEED = bounded(int, 0, 2**31 - 1)
YEAR = bounded(int, 1900, 2200)
AMOUNT = bounded(float, 0, 1e15)
PORT = bounded(int, 1, 65535)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def text_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The first column aligned left, and the others right."""
    cells = [list(map(str, row)) for row in [headings, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if position else cell.ljust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )


class Command(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            ensure_schema()
            self.run(**options)
        except Refusal as refusal:
            self.fail(str(refusal))
        except KeyboardInterrupt:
            self.fail("Stopped.", 130)
        except OSError as error:
            self.fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except OperationalError as error:
            self.fail(f"The database is not available: {str(error).strip()}")
        except Exception as error:
            if options["traceback"]:
                raise
            self.fail(
                f"VERITAS met a fault of its own ({type(error).__name__}). "
                "Run the command again with --traceback, and report what that shows."
            )

    def fail(self, message: str, status: int = 1) -> None:
        self.say(message)
        sys.exit(status)

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def print_json(self, document: Any) -> None:
        self.stdout.write(json.dumps(document, cls=DjangoJSONEncoder, indent=2, allow_nan=False))

    @staticmethod
    def add_json(parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON document")
