"""The Celery app: on Redis when REDIS_URL is set, else on a SQLite file of its own."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "veritas_site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("veritas", include=["apps.jobs.tasks"])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,  # the sweep re-sends whatever is lost
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_scheduler="celery.beat:Scheduler",  # the database holds the schedule's state
    beat_schedule={
        "tick": {
            "task": "jobs.tick",
            "schedule": settings.TICK_SECONDS,
            "options": {"queue": "quick", "expires": settings.TICK_SECONDS},
        }
    },
)
if settings.REDIS_URL:
    app.conf.broker_url = settings.REDIS_URL
    app.conf.broker_transport_options = {"socket_connect_timeout": 1, "socket_timeout": 5}
else:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.2
    app.conf.broker_url = f"sqla+sqlite:///{settings.BROKER_FILE}"
