from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import User
from apps.jobs.kinds import KINDS


class Job(models.Model):
    """The truth about a piece of work. The broker only tells workers to look at this row."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")  # the user can put it right
        ERRORED = "errored", _("Error")  # a bug
        CANCELLED = "cancelled", _("Cancelled")

    LIVE = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    parameters = models.JSONField(default=dict)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    lock = models.CharField(max_length=40, blank=True)
    foreground = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"],
                condition=models.Q(state="running") & ~models.Q(lock=""),
                name="one_running_job_for_each_lock",
            )
        ]

    @property
    def title(self) -> str:
        return str(KINDS[self.kind].title)

    @property
    def is_live(self) -> bool:
        return self.state in self.LIVE

    @property
    def percent(self) -> int:
        return round(100 * self.progress)
