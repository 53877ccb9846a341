"""The two Celery tasks. Both take at most an id: everything else is in the job's row."""

import logging
import sqlite3
from contextlib import closing

from celery import shared_task
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

from apps.jobs.kinds import PERIODIC
from apps.jobs.queue import sweep
from apps.jobs.runner import work

logger = logging.getLogger(__name__)


@shared_task(name="jobs.run")
def run(job_id: int) -> None:
    close_old_connections()
    work(job_id)


def _forget_delivered() -> None:
    """Kombu's SQL transport keeps every message that it has delivered."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


@shared_task(name="jobs.tick")
def tick() -> None:
    for duty in (sweep, *map(import_string, PERIODIC), _forget_delivered):
        close_old_connections()
        try:
            duty()
        except Exception:
            logger.exception("%s failed, and will be tried at the next tick.", duty.__name__)
