import secrets
from datetime import date
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.money import Currency
from veritas_ml.sectors import DEFAULT_TABLE, DEFAULT_UNCOVERED


class Segment(models.TextChoices):
    SME = "SME", _("SME")
    LT = "LT", _("Large taxpayers")


class Strategy(models.TextChoices):
    EXPECTED = "expected", _("Expected recovery")
    CASCADE = "cascade", _("Cascade")
    DUAL_HEAD = "dual_head", _("Dual-head network")
    LARGEST = "largest", _("Largest first")


class Role(models.TextChoices):
    CONTROLLER = "controller", _("Tax controller")
    HEAD = "head", _("Head of department")
    DIRECTOR = "director", _("Director")
    ANALYST = "analyst", _("Analyst")
    ADMINISTRATOR = "administrator", _("Administrator")


class Office(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    former_names = models.JSONField(default=list)
    # A file or a filing named it first. It goes again if withdrawing an import leaves it unused.
    from_data = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def by_name(cls) -> dict[str, "Office"]:
        """Every office under its name and its former names, with their case folded."""
        offices = list(cls.objects.all())
        former = {name.casefold(): office for office in offices for name in office.former_names}
        return former | {office.name.casefold(): office for office in offices}

    @classmethod
    def named(cls, name: str) -> tuple["Office", bool]:
        """The office of that name, whatever its case, and whether it had to be created."""
        found = cls.by_name().get(name.casefold())
        return (found, False) if found else cls.objects.get_or_create(name=name[:100])


class User(AbstractBaseUser):
    username = models.CharField(_("user name"), max_length=150, unique=True)
    full_name = models.CharField(_("full name"), max_length=150, blank=True)
    role = models.CharField(_("role"), max_length=20, choices=Role)
    office = models.ForeignKey(
        Office,
        models.PROTECT,
        null=True,
        blank=True,
        verbose_name=_("office"),
        related_name="users",
    )
    is_active = models.BooleanField(_("can log in"), default=True)

    USERNAME_FIELD = "username"
    REQUIRED_FIELDS = ["role"]
    objects = BaseUserManager["User"]()

    class Meta:
        ordering = ["username"]

    def __str__(self) -> str:
        return self.full_name or self.username


class ApiKey(models.Model):
    """A portal's key. Only its digest is kept, with a prefix by which people can tell it."""

    name = models.CharField(_("name"), max_length=100)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    limited = models.BooleanField(default=True)  # its answers have the receipt and action only
    test = models.BooleanField(
        _("A test key, whose filings are checked and get a sample answer"), default=False
    )
    rate = models.PositiveIntegerField(
        _("requests a second"),
        default=500,
        validators=[MinValueValidator(1), MaxValueValidator(100_000)],
    )
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class LoginFailure(models.Model):
    """Kept by a digest of the name typed, so that unknown names lock just as known ones do."""

    name_digest = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)


class SentForm(models.Model):
    """A form that has done its work, with where it led. `guard.py` refuses to do it again."""

    nonce = models.CharField(max_length=32, unique=True)
    location = models.TextField()
    at = models.DateTimeField(default=timezone.now, db_index=True)


def _sector_table() -> dict[str, list[str]]:
    return dict(DEFAULT_TABLE)


def _uncovered() -> list[str]:
    return list(DEFAULT_UNCOVERED)


def _draw_secret() -> str:
    return secrets.token_hex(32)


class Policy(models.Model):
    """The administration's settings: one row. Money is in minor units."""

    currency_code = models.CharField(max_length=3, blank=True)
    encoding = models.CharField(max_length=20, default="cp1252")
    sector_table = models.JSONField(default=_sector_table)
    uncovered_codes = models.JSONField(default=_uncovered, blank=True)
    price_levels = models.JSONField(default=dict, blank=True)
    sme_threshold = models.BigIntegerField(null=True, blank=True)
    lt_threshold = models.BigIntegerField(null=True, blank=True)
    sme_cut_off = models.FloatField(null=True, blank=True)
    sme_strategy = models.CharField(max_length=20, choices=Strategy, default=Strategy.EXPECTED)
    lt_strategy = models.CharField(max_length=20, choices=Strategy, default=Strategy.EXPECTED)
    sme_capacity = models.PositiveIntegerField(default=100)
    lt_capacity = models.PositiveIntegerField(default=25)
    random_share = models.FloatField(default=0.05)
    nudge_cut_off = models.FloatField(null=True, blank=True)  # none: whatever is flagged
    review_cut_off = models.FloatField(default=0.5)
    expiry_years = models.PositiveSmallIntegerField(default=5)
    quiet_months = models.PositiveSmallIntegerField(default=6)
    idle_minutes = models.PositiveSmallIntegerField(default=30)
    draw_secret = models.CharField(max_length=64, default=_draw_secret)
    synthetic = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)  # tells a process that its copy is stale

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.get_or_create(pk=1)[0]

    @property
    def currency(self) -> Currency:
        return Currency(self.currency_code)

    def shown(self, name: str) -> Any:
        """A setting as a form shows it: thresholds in whole currency units."""
        value = getattr(self, name)
        return (
            self.currency.exact(value)
            if name.endswith("_threshold") and value is not None
            else value
        )

    def stored(self, values: dict[str, Any]) -> dict[str, Any]:
        """The reverse of `shown`."""
        currency = Currency(values.get("currency_code", self.currency_code))
        return {
            name: currency.minor(value)
            if name.endswith("_threshold") and value is not None
            else value
            for name, value in values.items()
        }

    def first_open_year(self, day: date) -> int:
        return day.year - self.expiry_years

    def threshold(self, segment: str) -> float | None:
        """In whole currency units, if the director has set one."""
        minor = self.for_segment(segment, "threshold")
        return None if minor is None else minor / self.currency.scale

    def for_segment(self, segment: str, setting: str) -> Any:
        return getattr(self, f"{segment.lower()}_{setting}")


class Event(models.Model):
    """Who did what. Database triggers refuse to change or delete a row."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150, db_index=True)
    action = models.CharField(max_length=40, db_index=True)
    subject = models.CharField(max_length=200, blank=True, db_index=True)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]


class Chunk(models.Model):
    """A piece of a stored file. Files live in the database, so workers need no shared disk."""

    key = models.CharField(max_length=100)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "position"], name="chunk_once")]
