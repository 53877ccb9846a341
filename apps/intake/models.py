from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import User


class Kind(models.TextChoices):
    DECLARATIONS = "declarations", _("Declarations")
    OUTCOMES = "outcomes", _("Audit outcomes")
    TAXPAYERS = "taxpayers", _("Taxpayers")


class Upload(models.Model):
    """Files on their way in, with the mapping being worked out for them."""

    kind = models.CharField(max_length=20, choices=Kind)
    files = models.JSONField()
    mapping = models.TextField(blank=True)
    suggested = models.JSONField(null=True)  # the headers whose match is our guess; null until read
    sample = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def name(self) -> str:
        return ", ".join(file["name"] for file in self.files)


class SavedMapping(models.Model):
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()

    class Meta:
        ordering = ["kind", "name"]
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="mapping_name_once")]

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})"
