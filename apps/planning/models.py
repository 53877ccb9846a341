from datetime import date
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.models import Office, Segment, User
from apps.planning.quarters import Quarter
from apps.register.models import Audit, Source, Taxpayer
from apps.scoring.models import Figures, ModelSet, Screening


class Decision(models.Model):
    """An officer's word on a taxpayer. It stands until a plan or a later one ends it."""

    class Kind(models.TextChoices):
        REFERRAL = "referral", _("Referred for audit")
        DISMISSAL = "dismissal", _("Dismissed")

    class Ending(models.TextChoices):
        WITHDRAWN = "withdrawn"
        OVERRULED = "overruled"
        REPLACED = "replaced"
        LISTED = "listed"

    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.TextField()
    through_year = models.SmallIntegerField()  # a dismissal does not cover years filed later
    standing = models.BooleanField(default=True)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    ended_because = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["taxpayer"], condition=models.Q(standing=True), name="one_standing_decision"
            )
        ]

    def covers(self, year: int) -> bool:
        return self.kind == self.Kind.REFERRAL or year <= self.through_year


class ClearedReview(models.Model):
    """A filing that a decision took off the list of reviews. Withdrawing that puts it back."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="cleared")
    screening = models.OneToOneField(Screening, models.CASCADE, related_name="cleared")


class Plan(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        SUBMITTED = "submitted", _("Submitted")
        APPROVED = "approved", _("Approved")
        RETURNED = "returned", _("Returned")

    EDITABLE = (State.DRAFT, State.RETURNED)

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
    drafted_at = models.DateTimeField(default=timezone.now)  # for the last time
    submitted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    submitted_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True)
    carried_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="carried_to")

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
        return self.state in self.EDITABLE


class Contribution(models.Model):
    """The user drafted, edited or submitted the plan, and so can never approve it."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="contributions")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "user"], name="contributor_once")]


class CaseSet(models.QuerySet["Case"]):
    def listed(self) -> Self:
        """All but those that were removed before approval."""
        return self.exclude(rank=None)

    def unopened(self) -> Self:
        return self.filter(state__in=Case.NOT_OPENED)


class Case(Figures):
    """One taxpayer in a plan, with the figures that put it there. Approval freezes them."""

    class State(models.TextChoices):
        PLANNED = "planned", _("Planned")
        ASSIGNED = "assigned", _("Assigned")
        OPENED = "opened", _("Opened")
        CLOSED = "closed", _("Closed")
        DROPPED = "dropped", _("Dropped")
        CARRIED = "carried", _("Carried over")
        # Its outcome was withdrawn after another plan had taken the firm.
        DISPLACED = "displaced", _("Passed to another plan")

    NOT_OPENED = (State.PLANNED, State.ASSIGNED)
    LIVE = (*NOT_OPENED, State.OPENED)

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="cases")
    taxpayer = models.ForeignKey(Taxpayer, models.PROTECT, related_name="cases")
    rank = models.PositiveIntegerField(null=True)  # none once it is removed from a draft
    source = models.CharField(max_length=10, choices=Source)
    name = models.CharField(max_length=300, blank=True)
    office_name = models.CharField(max_length=100, blank=True)  # as the frozen list has it
    # The office that works on it and counts it, even after the firm has moved.
    office = models.ForeignKey(Office, models.PROTECT, null=True, related_name="cases")
    years = models.JSONField()
    expected_by_year = models.JSONField(default=list)  # in the order of `years`
    expires_on = models.DateField()
    below_threshold = models.BooleanField(default=False)
    inclusion = models.FloatField(null=True)  # a random case's chance of being drawn
    reasons = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PLANNED)
    note = models.TextField(blank=True)  # why it was referred or added
    dropped_because = models.TextField(blank=True)
    added = models.BooleanField(default=False)  # by a head, by hand
    referral = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="cases")
    reserved = models.BooleanField(default=False)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="cases")
    carried_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="carried_to")
    audits: "models.ManyToManyField[Audit, CaseAudit]" = models.ManyToManyField(
        Audit, through="CaseAudit", related_name="cases"
    )

    objects = CaseSet.as_manager()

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
    def expires_soon(self) -> bool:
        return self.state in self.NOT_OPENED and self.expires_on < expiry_horizon(self.plan.period)

    @property
    def waiting_state(self) -> str:
        return self.State.ASSIGNED if self.assignee_id else self.State.PLANNED

    @property
    def recovery(self) -> int:
        """In minor units. Prefetch `audits` for a list of cases."""
        return sum(audit.recovery or 0 for audit in self.audits.all())


class CaseAudit(models.Model):
    """A case points to its audit. It has several only if a file gives its years several numbers."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    audit = models.OneToOneField(Audit, models.CASCADE, related_name="link")


def expiry(year: int, expiry_years: int) -> date:
    return date(year + expiry_years, 12, 31)


def expiry_horizon(quarter: Quarter) -> date:
    """A year that expires before this day has only this quarter and the next left."""
    return quarter.plus(2).start
