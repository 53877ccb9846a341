"""Prometheus metrics. They hold counts and times, and no tax figure."""

import os
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from apps.core.access import NO_LOGIN, allow
from apps.jobs.models import Job
from apps.register.models import Change
from apps.scoring.models import ModelSet, Screening

REQUESTS = Histogram(
    "veritas_api_request_seconds",
    "Time to answer the portal.",
    ["endpoint", "status"],
    buckets=(0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=None,
)
FILINGS = Counter(
    "veritas_filings", "Filings, in batches too.", ["status", "action"], registry=None
)


class _State(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("veritas_jobs", "Jobs on record.", labels=["kind", "state"])
        for kind, state, count in (
            Job.objects.order_by().values_list("kind", "state").annotate(Count("pk"))
        ):
            jobs.add_metric([kind, state], count)
        yield jobs
        now, active = timezone.now(), ModelSet.active()
        waiting = Job.objects.filter(state=Job.State.QUEUED).aggregate(since=Min("created_at"))
        gauges = {
            "oldest_waiting_job_seconds": (
                "The longest wait for a worker.",
                (now - (waiting["since"] or now)).total_seconds(),
            ),
            "unscored_changes": (
                "Filings, imports and settings awaiting scoring.",
                Change.objects.count(),
            ),
            "reviews_waiting": (
                "Filings awaiting review.",
                Screening.objects.filter(awaits_review=True).count(),
            ),
            "active_model_set": (
                "The active model set's number, or 0.",
                active.pk if active else 0,
            ),
        }
        for name, (text, value) in gauges.items():
            yield GaugeMetricFamily(f"veritas_{name}", text, value)


@allow(NO_LOGIN)
def metrics(request: HttpRequest) -> HttpResponse:
    given, token = request.headers.get("Authorization", ""), settings.METRICS_TOKEN
    if not token or not constant_time_compare(given, f"Bearer {token}"):
        return HttpResponse(
            "Send the value of VERITAS_METRICS_TOKEN as a bearer token.\n",
            "text/plain",
            401,
            headers={"WWW-Authenticate": "Bearer"},
        )
    registry = CollectorRegistry()
    registry.register(_State())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUESTS)
        registry.register(FILINGS)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)
