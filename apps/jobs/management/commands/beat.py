from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from apps.core import commands
from apps.jobs.processes import end_with_supervisor


class Command(commands.Command):
    help = "Run the schedule alone: Celery beat."

    def run(self, **options: Any) -> None:
        end_with_supervisor()
        connection.close()
        import_string(settings.CELERY_APP).start(["--quiet", "beat"])
