from django.db import models
from django.utils import timezone

from apps.core.models import User


class Experiment(models.Model):
    """A finished comparison or factor study. It keeps figures, and none of the rows."""

    kind = models.CharField(max_length=10)  # that of its job
    subject = models.CharField(max_length=300)
    result = models.JSONField()
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
