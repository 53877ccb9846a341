from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import User
from apps.register.models import Batch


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


class Source(models.Model):
    """A query on another database, with its mapping. Its credentials are never stored."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    kind = models.CharField(
        _("what it gives"), max_length=20, choices=Kind, default=Kind.DECLARATIONS
    )
    variable = models.CharField(
        _("variable with the database’s address"),
        max_length=100,
        default="VERITAS_SOURCE_URL",
        # Any other variable might be this install's own database, or a secret.
        validators=[
            RegexValidator(
                r"^VERITAS_SOURCE_[A-Z0-9_]+\Z",
                _("Its name must start with VERITAS_SOURCE_, in capitals."),
            )
        ],
        help_text=_("The installer sets it for the workers, to a URL with a read-only login."),
    )
    query = models.TextField(
        _("query"), help_text=_("One SELECT. It runs in a read-only transaction.")
    )
    mapping = models.TextField(
        _("mapping"),
        blank=True,
        help_text=_("As in a mapping file. Not needed if the query uses our names."),
    )
    every_hours = models.PositiveSmallIntegerField(
        _("load it every so many hours"),
        default=0,
        help_text=_(
            "0 runs it only when asked. A scheduled run loads nothing if any row is invalid."
        ),
    )
    last_scheduled = models.DateTimeField(default=timezone.now)
    # After a withdrawal, the schedule would only load the same rows again.
    paused = models.BooleanField(
        _("Keep its schedule paused"),
        default=False,
        help_text=_("One of its imports was withdrawn. Loading it by hand also ends the pause."),
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Pull(models.Model):
    """An import that a source made."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="pulls")
    batch = models.OneToOneField(Batch, models.CASCADE, related_name="pull")
