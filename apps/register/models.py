from typing import Self, TypeVar

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import Office, Segment, User
from veritas_ml.accounts import ACCOUNTS

M = TypeVar("M", bound=models.Model)


class Batch(models.Model):
    """One import. Its rows are written in short transactions, and one last update shows them."""

    class State(models.TextChoices):
        LOADING = "loading", _("Loading")
        PUBLISHED = "published", _("Loaded")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=500)
    state = models.CharField(max_length=10, choices=State, default=State.LOADING, db_index=True)
    summary = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]


class RecordSet(models.QuerySet[M]):
    def published(self) -> Self:
        """What every reader sees. A row without a batch was filed or typed in on its own."""
        hidden = Batch.objects.filter(state__in=[Batch.State.LOADING, Batch.State.WITHDRAWN])
        return self.exclude(batch__in=hidden.values("pk"))


class Taxpayer(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        INACTIVE = "inactive", _("Inactive")
        EXEMPT = "exempt", _("Exempt")

    tin = models.CharField(max_length=40, unique=True)
    name = models.CharField(max_length=300, blank=True)
    segment = models.CharField(max_length=3, choices=Segment, blank=True)
    activity_code = models.CharField(max_length=60, blank=True)
    sector = models.CharField(max_length=60, blank=True)  # as given; else it follows the code
    office = models.ForeignKey(Office, models.PROTECT, null=True, related_name="taxpayers")
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="taxpayers")

    objects = RecordSet["Taxpayer"].as_manager()

    def __str__(self) -> str:
        return self.name or self.tin


class TaxpayerEdit(models.Model):
    """What an import changed on a known taxpayer, so that withdrawing it can change it back."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="edits")
    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="+")
    before = models.TextField()
    after = models.TextField()


class Declaration(models.Model):
    """One version of one year's declaration. It is never edited. An empty account is unknown."""

    taxpayer = models.ForeignKey(
        Taxpayer, models.PROTECT, db_index=False, related_name="declarations"
    )
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="declarations")
    fiscal_year = models.SmallIntegerField()
    version = models.IntegerField(null=True)
    filed_on = models.DateField(null=True)
    segment = models.CharField(max_length=3, choices=Segment)
    activity_code = models.CharField(max_length=60, blank=True)
    sector = models.CharField(max_length=60, blank=True)
    indicators = models.TextField(default="{}")  # JSON (`indicators.py`)

    objects = RecordSet["Declaration"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["taxpayer", "fiscal_year"], name="declaration_key")]


for _account in ACCOUNTS:
    Declaration.add_to_class(_account, models.BigIntegerField(null=True))


class Source(models.TextChoices):
    MODEL = "model", _("Model")
    OFFICER = "officer", _("Officer")
    RANDOM = "random", _("Random")


class Audit(models.Model):
    """An audit's state or outcome. It is never edited: a later row replaces it (`outcomes.py`)."""

    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="audits")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="audits")
    first_year = models.SmallIntegerField()
    last_year = models.SmallIntegerField()
    opened_on = models.DateField(null=True)
    closed_on = models.DateField(null=True)
    recovery = models.BigIntegerField(null=True)
    tax_before = models.BigIntegerField(null=True)
    tax_after = models.BigIntegerField(null=True)
    income_before = models.BigIntegerField(null=True)
    income_after = models.BigIntegerField(null=True)
    hours = models.FloatField(null=True)
    case_no = models.CharField(max_length=60, blank=True)
    source = models.CharField(max_length=10, choices=Source, blank=True)

    objects = RecordSet["Audit"].as_manager()


class Change(models.Model):
    """Something that the scores do not reflect yet: a batch, a taxpayer or, with neither, all."""

    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="+")
    taxpayer = models.ForeignKey(
        Taxpayer, models.CASCADE, null=True, db_index=False, related_name="+"
    )
