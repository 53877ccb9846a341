from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import ApiKey, Segment, User
from apps.register.models import Declaration, Taxpayer


class ModelSet(models.Model):
    """A trained set of models. It is never changed or deleted: lists that it ranked rest on it."""

    created_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    activated_at = models.DateTimeField(null=True)
    options = models.JSONField()
    report = models.JSONField()
    checksum = models.CharField(max_length=64)  # of the stored file

    class Meta:
        ordering = ["-id"]

    @classmethod
    def active(cls) -> "ModelSet | None":
        return cls.objects.filter(sheets__state=Sheet.State.LIVE).defer("report").first()

    @property
    def file_key(self) -> str:
        return f"model/{self.pk}"

    def sectors(self, *segments: str) -> set[str]:
        """Those that firms of these segments were in at training."""
        reports = (own for name, own in self.report["segments"].items() if name in segments)
        return {own["group"] for report in reports for own in report["selection_rates"]["sector"]}

    def is_guessing(self, segment: str) -> bool:
        """Whether the segment's chance could not be told from guessing, whose AUC is one half.

        Sets of releases 0.1.0 and 0.1.1 can be guessing too, though they go on flagging.
        """
        report = self.report["segments"].get(segment)
        return report is not None and report["auc_interval"][0] <= 0.5

    @property
    def guessing_segments(self) -> list[str]:
        return [segment for segment in Segment.values if self.is_guessing(segment)]

    @property
    def leaks(self) -> list[dict[str, Any]]:
        return [leak for segment in self.report["segments"].values() for leak in segment["leaks"]]


class SheetSet(models.QuerySet["Sheet"]):
    def live(self) -> Self:
        return self.filter(state=Sheet.State.LIVE)


class Sheet(models.Model):
    """One model set's scores for the whole register. Readers see the one live sheet."""

    class State(models.TextChoices):
        BUILDING = "building"
        LIVE = "live"
        RETIRED = "retired"

    model_set = models.ForeignKey(ModelSet, models.PROTECT, related_name="sheets")
    state = models.CharField(max_length=10, choices=State, default=State.BUILDING)
    changed_at = models.DateTimeField(default=timezone.now)
    snapshot = models.CharField(max_length=100, blank=True)  # the key of its columns (`ledger.py`)
    snapshot_through = models.BigIntegerField(default=0)  # the last score that those hold

    objects = SheetSet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["state"], condition=models.Q(state="live"), name="one_live_sheet"
            )
        ]


class ScoreSet(models.QuerySet["Score"]):
    def live(self) -> Self:
        """One query finds the sheet and reads it, so a promotion cannot come between the two."""
        return self.filter(sheet=models.Subquery(Sheet.objects.live().values("pk")[:1]))


def _derived(to: type[models.Model], related_name: str = "+") -> Any:
    """Scores can always be computed again, so they do without constraints that slow writing."""
    return models.ForeignKey(
        to, models.DO_NOTHING, db_constraint=False, db_index=False, related_name=related_name
    )


class Figures(models.Model):
    """What the models say of a declaration or a case. Money is in whole currency units."""

    sector = models.CharField(max_length=60)
    size = models.FloatField(null=True)
    chance = models.FloatField()
    amount = models.FloatField()
    expected = models.FloatField()
    above_threshold = models.FloatField()
    dual_chance = models.FloatField()
    revenue_at_risk = models.FloatField()
    anomaly = models.FloatField()
    flagged = models.BooleanField()
    unfamiliar = models.BooleanField()

    class Meta:
        abstract = True


class Score(Figures):
    """The score of a year's declaration: of its current version, or see `amendments.py`."""

    sheet = _derived(Sheet, "scores")
    taxpayer = _derived(Taxpayer, "scores")
    declaration = _derived(Declaration)
    fiscal_year = models.SmallIntegerField()
    segment = models.CharField(max_length=3, choices=Segment)
    audited = models.BooleanField()

    objects = ScoreSet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sheet", "taxpayer", "fiscal_year"], name="score_once")
        ]


class Screening(models.Model):
    """A filing that the portal sent, and what we answered."""

    class Action(models.TextChoices):
        ACCEPT = "accept"
        NUDGE = "nudge"
        REVIEW = "review"

    class Cause(models.TextChoices):
        SCORE = "score", _("Its chance of reaching the threshold is high.")
        NOT_COVERED = "not_covered", _("It now files as a bank or insurer, which is not scored.")
        DROPS = "drops", _("It amends a declaration, and leaves out figures that were there.")
        LOWERS = "lowers", _("It amends a declaration to a lower risk, with no more profit.")

    receipt = models.CharField(max_length=32)
    declaration = models.OneToOneField(Declaration, models.PROTECT, related_name="screening")
    taxpayer = models.ForeignKey(
        Taxpayer, models.PROTECT, db_index=False, related_name="screenings"
    )
    fiscal_year = models.SmallIntegerField()
    # The newest stored version that the filing was compared with. Of two filings that race, and
    # so did not see each other, the constraint stops the second, which then compares again.
    follows = models.BigIntegerField(null=True)
    key = models.ForeignKey(ApiKey, models.PROTECT, db_index=False, related_name="+")
    action = models.CharField(max_length=10, choices=Action, blank=True)  # blank until it is scored
    cause = models.CharField(max_length=12, choices=Cause, blank=True)  # of a review
    awaits_review = models.BooleanField()
    received_at = models.DateTimeField()
    # What withdrawing an import needs to file it again: the register's edition at the time, and
    # the JSON of its fields besides the figures.
    edition = models.BigIntegerField(default=0)
    given = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["taxpayer", "fiscal_year", "follows"], name="filings_take_turns"
            )
        ]
        indexes = [
            models.Index(
                fields=["taxpayer"], condition=models.Q(awaits_review=True), name="awaiting_review"
            )
        ]


class Backtest(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    summary = models.JSONField()

    class Meta:
        ordering = ["-id"]

    @property
    def file_key(self) -> str:
        return f"backtest/{self.pk}"


class Schedule(models.Model):
    """Regular retraining: one row."""

    every_days = models.PositiveSmallIntegerField(default=0)  # 0: never
    promote = models.BooleanField(default=False)
    last_run = models.DateTimeField(default=timezone.now)

    @classmethod
    def current(cls) -> "Schedule":
        return cls.objects.get_or_create(pk=1)[0]
