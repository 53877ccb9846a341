from datetime import date

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import Office, Segment, User
from apps.planning.quarters import Quarter
from apps.register.models import Source, Taxpayer
from apps.scoring.models import Figures, ModelSet


class Decision(models.Model):
    """An officer's word on a taxpayer. It stands until a plan or a later one ends it."""

    class Kind(models.TextChoices):
        REFERRAL = "referral", _("Referred for audit")
        DISMISSAL = "dismissal", _("Dismissed")

    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.TextField()
    through_year = models.SmallIntegerField()  # a dismissal does not cover years filed later
    standing = models.BooleanField(default=True)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["taxpayer"], condition=models.Q(standing=True), name="one_standing_decision"
            )
        ]


class Plan(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        SUBMITTED = "submitted", _("Submitted")
        APPROVED = "approved", _("Approved")
        RETURNED = "returned", _("Returned")

    segment = models.CharField(max_length=3, choices=Segment)
    quarter = models.CharField(max_length=6)
    # A national plan has none.
    office = models.ForeignKey(Office, models.PROTECT, null=True, related_name="plans")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    brief = models.JSONField()
    seed = models.BigIntegerField()
    model_set = models.ForeignKey(ModelSet, models.PROTECT, related_name="plans")
    counts = models.JSONField()  # of those eligible, qualifying and left out
    expected = models.FloatField(default=0)
    low = models.FloatField(default=0)
    high = models.FloatField(default=0)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    submitted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    submitted_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"plan {self.pk}"

    @property
    def title(self) -> str:
        return f"{self.segment} {self.quarter}, {self.office or _('all offices')}"

    @property
    def period(self) -> Quarter:
        return Quarter.parse(self.quarter)

    @property
    def is_editable(self) -> bool:
        return self.state in (self.State.DRAFT, self.State.RETURNED)


class Case(Figures):
    """One taxpayer in a plan, with the figures that put it there. Approval freezes them."""

    class State(models.TextChoices):
        PLANNED = "planned", _("Planned")
        ASSIGNED = "assigned", _("Assigned")
        OPENED = "opened", _("Opened")
        CLOSED = "closed", _("Closed")
        DROPPED = "dropped", _("Dropped")
        CARRIED = "carried", _("Carried over")

    NOT_OPENED = (State.PLANNED, State.ASSIGNED)

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="cases")
    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="cases")
    rank = models.PositiveIntegerField(null=True)  # none once it is removed from a draft
    source = models.CharField(max_length=10, choices=Source)
    name = models.CharField(max_length=300, blank=True)
    office_name = models.CharField(max_length=100, blank=True)
    years = models.JSONField()
    expires_on = models.DateField()
    below_threshold = models.BooleanField(default=False)
    inclusion = models.FloatField(null=True)  # a random case's chance of being drawn
    reasons = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PLANNED)
    note = models.TextField(blank=True)  # why it was added, removed or dropped
    reserved = models.BooleanField(default=False)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="cases")
    carried_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="carried_to")
    opened_on = models.DateField(null=True)
    closed_on = models.DateField(null=True)
    recovery = models.BigIntegerField(null=True)  # minor units

    class Meta:
        ordering = ["rank", "id"]
        constraints = [
            models.UniqueConstraint(fields=["plan", "taxpayer"], name="taxpayer_once_in_a_plan"),
            models.UniqueConstraint(
                fields=["taxpayer"],
                condition=models.Q(reserved=True),
                name="taxpayer_in_one_live_plan",
            ),
        ]

    @property
    def expires_soon(self) -> str:
        return expires_soon(self.expires_on, self.plan.period)


def expiry(year: int, expiry_years: int) -> date:
    return date(year + expiry_years, 12, 31)


def expires_soon(expires_on: date, quarter: Quarter) -> str:
    """A warning's colour: red by the next quarter's end, amber within a year, and else none."""
    if expires_on < quarter.plus(2).start:
        return "red"
    return "amber" if expires_on < quarter.plus(4).start else ""
