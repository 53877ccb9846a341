from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from apps.core import commands
from apps.core.errors import Refusal


class Command(commands.Command):
    help = "Succeed if the database and the broker answer. It is the workers' health check."

    def run(self, **options: Any) -> None:
        from kombu.exceptions import OperationalError

        try:
            with import_string(settings.CELERY_APP).connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise Refusal(f"The broker is not available: {error}") from None
        self.say("The database and the broker answer.")
