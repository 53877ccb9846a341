import os
import shutil
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from apps.core import commands
from apps.jobs.processes import HOST, check_port, end_with_supervisor


class Command(commands.Command):
    help = "Run the web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=HOST)
        parser.add_argument("--port", type=commands.PORT, default=8000)
        parser.add_argument(
            "--processes", type=commands.bounded(int, 1, 64), default=min(settings.THREADS, 2)
        )

    def run(self, **options: Any) -> None:
        import multiprocessing

        from granian import Granian
        from granian.constants import Interfaces
        from granian.log import LogLevels

        end_with_supervisor()
        check_port(options["port"], options["host"])
        connection.close()
        # Requests are the unit of parallel work here; spinning thread pools would slow each one.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        (settings.HOME / "throttle.db").unlink(missing_ok=True)  # a power cut may have damaged it
        counters = settings.HOME / f"metrics-{options['port']}"
        shutil.rmtree(counters, ignore_errors=True)
        counters.mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(counters)
        multiprocessing.set_start_method("spawn", force=True)
        Granian(
            "veritas_site.wsgi:application",
            address=options["host"],
            port=options["port"],
            interface=Interfaces.WSGI,
            workers=options["processes"],
            blocking_threads=4,
            backpressure=512,
            respawn_failed_workers=True,
            respawn_interval=0.5,
            workers_kill_timeout=5,
            log_level=LogLevels.error,
        ).serve()
