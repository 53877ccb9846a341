from collections.abc import Collection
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
    # Its place among filings, and among the outcomes that officers type in.
    edition = models.BigIntegerField(default=0)
    published_at = models.DateTimeField(null=True)
    withdrawn_at = models.DateTimeField(null=True)
    misled_models = models.BooleanField(default=False)  # withdrawing it changed audited firms
    indicators = models.JSONField(default=list)  # the names of those that it fills
    # The taxpayers whose records changed while it was loading (`journal.py`).
    checked_again = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]


class Edition(models.Model):
    """How many imports and withdrawals there have been: one row.

    A filing is stored only if this is still the number that it was checked under.
    """

    number = models.BigIntegerField(default=0)

    @classmethod
    def advance(cls) -> int:
        """The caller holds the register's lock."""
        edition = cls.objects.get_or_create(pk=1)[0]
        edition.number += 1
        edition.save()
        return edition.number


class FiledIndicator(models.Model):
    """An indicator that a filing named before any import did."""

    name = models.CharField(max_length=100, unique=True)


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
    # JSON. Imports made before release 0.2 did not keep the details that they gave, so for a
    # taxpayer that is older, undoing an import starts from these.
    first_details = models.TextField(null=True)  # noqa: DJ001

    objects = RecordSet["Taxpayer"].as_manager()

    def __str__(self) -> str:
        return self.name or self.tin

    @property
    def is_withdrawn(self) -> bool:
        return self.batch is not None and self.batch.state == Batch.State.WITHDRAWN


class Declaration(models.Model):
    """One version of one year's declaration. Its figures never change; an empty one is unknown."""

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
    """One audit of one taxpayer, as its newest revision has it. Only `audits.py` writes it."""

    class Doubt(models.TextChoices):
        """Why the upgrade from release 0.1.1 was unsure that these rows are one audit."""

        DATES = "dates", _("Its years have no case number, and were put together by a date.")
        CORRECTED = "corrected", _("It was corrected, and may still count a year taken back.")
        MIXED = "mixed", _("It joins outcomes from a file with ones that were typed in.")

    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="audits")
    # These two stay as they were when it opened.
    segment = models.CharField(max_length=3, choices=Segment, blank=True)
    office = models.ForeignKey(Office, models.PROTECT, null=True, related_name="audits")
    case_no = models.CharField(max_length=60, blank=True)
    source = models.CharField(max_length=10, choices=Source, blank=True)
    years = models.JSONField()
    opened_on = models.DateField(null=True)
    closed_on = models.DateField(null=True)  # none while any of its years is open
    recovery = models.BigIntegerField(null=True)
    hours = models.FloatField(null=True)
    doubt = models.CharField(max_length=10, choices=Doubt, blank=True)


class Outcome(models.Model):
    """What one revision of an audit says of a year, or of several years with one total.

    A revision is all the rows that were in force at one `recorded_at`.
    """

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="outcomes")
    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="outcomes")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="outcomes")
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
    recorded_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    recorded_at = models.DateTimeField()
    replaced_at = models.DateTimeField(null=True)  # none while it is in force
    replaced_on = models.DateField(null=True)  # the date of the outcome that replaced it


class Change(models.Model):
    """Something that the scores do not reflect yet: one taxpayer or, with none, all of them."""

    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="+")
    taxpayer = models.ForeignKey(
        Taxpayer, models.CASCADE, null=True, db_index=False, related_name="+"
    )

    MOST_TAXPAYERS = 2_000

    @classmethod
    def note(cls, taxpayers: Collection[int], batch: Batch | None = None) -> None:
        """Have these taxpayers scored again or, if they are many, the whole register."""
        listed = taxpayers if len(taxpayers) <= cls.MOST_TAXPAYERS else [None]
        Change.objects.bulk_create(Change(taxpayer_id=pk, batch=batch) for pk in listed)
