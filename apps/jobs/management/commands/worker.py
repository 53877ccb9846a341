import os
import warnings
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from apps.core import commands
from apps.jobs.kinds import MODELS, QUICK
from apps.jobs.processes import end_with_supervisor
from apps.jobs.queue import sweep


class Command(commands.Command):
    help = "Run one Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        queues = [QUICK, MODELS]
        parser.add_argument("--queues", nargs="+", choices=queues, default=queues)

    def run(self, **options: Any) -> None:
        end_with_supervisor()
        sweep()
        # Celery's warning about root concerns pickled messages; ours are JSON, and hold one id.
        warnings.filterwarnings("ignore", "You're running the worker with superuser")
        # The solo pool never forks: a child forked after OpenMP or JAX has run would hang.
        import_string(settings.CELERY_APP).worker_main(
            [
                "--quiet",
                "worker",
                "--pool=solo",
                f"--queues={','.join(options['queues'])}",
                f"--hostname={os.getpid()}@%h",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )
