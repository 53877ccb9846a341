from django.db import models
from django.utils import timezone

from apps.core.models import User
from apps.register.models import Taxpayer


class Note(models.Model):
    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="notes")
    text = models.TextField()
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
