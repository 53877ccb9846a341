from django.db import models
from django.utils import timezone

from apps.core.models import User
from apps.scoring.models import ModelSet


class Scenario(models.Model):
    """A comparison, kept with the figures that it showed when it was saved."""

    name = models.CharField(max_length=100)
    question = models.JSONField()
    rows = models.JSONField()
    model_set = models.ForeignKey(ModelSet, models.PROTECT, related_name="+")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
