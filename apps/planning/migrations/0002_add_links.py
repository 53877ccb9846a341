from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

STATES = [
    ("planned", "Planned"),
    ("assigned", "Assigned"),
    ("opened", "Opened"),
    ("closed", "Closed"),
    ("dropped", "Dropped"),
    ("carried", "Carried over"),
    ("displaced", "Passed to another plan"),
]
ENDINGS = [
    ("withdrawn", "Withdrawn"),
    ("overruled", "Overruled"),
    ("replaced", "Replaced"),
    ("listed", "Listed"),
]


class Migration(migrations.Migration):
    dependencies = [
        ("planning", "0001_initial"),
        ("register", "0005_drop_row_fields"),
        ("scoring", "0004_place_filings"),
    ]

    operations = [
        migrations.AddField(
            "decision", "ending", models.CharField(blank=True, choices=ENDINGS, max_length=10)
        ),
        migrations.AddField("decision", "ended_at", models.DateTimeField(null=True)),
        migrations.AddField("decision", "ended_because", models.TextField(blank=True)),
        migrations.AddField(
            "decision",
            "ended_by",
            models.ForeignKey(
                settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
            ),
        ),
        migrations.AddField("plan", "drafted_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField(
            "plan",
            "carried_from",
            models.ForeignKey(
                "planning.plan", models.PROTECT, null=True, related_name="carried_to"
            ),
        ),
        migrations.AddField(
            "case",
            "office",
            models.ForeignKey("core.office", models.PROTECT, null=True, related_name="cases"),
        ),
        migrations.AddField("case", "added", models.BooleanField(default=False)),
        migrations.AddField("case", "dropped_because", models.TextField(blank=True)),
        migrations.AddField("case", "expected_by_year", models.JSONField(default=list)),
        migrations.AddField(
            "case",
            "referral",
            models.ForeignKey("planning.decision", models.PROTECT, null=True, related_name="cases"),
        ),
        migrations.AlterField(
            "case", "state", models.CharField(choices=STATES, default="planned", max_length=10)
        ),
        migrations.CreateModel(
            "CaseAudit",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("case", models.ForeignKey("planning.case", models.CASCADE, related_name="+")),
                (
                    "audit",
                    models.OneToOneField("register.audit", models.CASCADE, related_name="link"),
                ),
            ],
        ),
        migrations.AddField(
            "case",
            "audits",
            models.ManyToManyField(
                "register.audit", related_name="cases", through="planning.CaseAudit"
            ),
        ),
        migrations.CreateModel(
            "ClearedReview",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey("planning.decision", models.CASCADE, related_name="cleared"),
                ),
                (
                    "screening",
                    models.OneToOneField(
                        "scoring.screening", models.CASCADE, related_name="cleared"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            "Contribution",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        "planning.plan", models.CASCADE, related_name="contributions"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("plan", "user"), name="contributor_once")
                ]
            },
        ),
    ]
