"""Commands that run a job in the foreground, with a progress bar."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from apps.core.commands import Command
from apps.jobs import queue
from apps.jobs.models import Job
from apps.jobs.runner import run_here

BAR = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed}{postfix}"


class JobCommand(Command):
    _bar: Any = None

    @staticmethod
    def add_queue(parser: ArgumentParser) -> None:
        parser.add_argument("--queue", action="store_true", help="leave the work to the workers")

    def enqueue(self, kind: str, parameters: dict[str, Any]) -> None:
        self.say(f"Queued as job {queue.submit(kind, parameters).pk}.")

    def _show_progress(self, job: Job, fraction: float, message: str) -> None:
        if self._bar is None:
            # In a log, a bar that redrew ten times a second would drown the messages.
            seconds = 0.1 if self.stderr.isatty() else 10
            self._bar = tqdm(
                desc=job.title,
                total=1000,
                bar_format=BAR,
                file=self.stderr._out,
                mininterval=seconds,
                miniters=0,
            )
        self._bar.set_postfix_str(message, refresh=False)
        self._bar.update(round(1000 * fraction) - self._bar.n)
        if fraction == 1 and not message:
            self._close_bar()

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def run_job(
        self,
        kind: str,
        parameters: dict[str, Any] | None = None,
        on_refusal: Callable[[dict[str, Any]], None] | None = None,
    ) -> dict[str, Any]:
        def refused(result: dict[str, Any]) -> None:
            self._close_bar()
            if on_refusal:
                on_refusal(result)

        try:
            return run_here(kind, parameters, watcher=self._show_progress, on_refusal=refused)
        finally:
            self._close_bar()
