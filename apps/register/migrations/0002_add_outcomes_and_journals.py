from django.conf import settings
from django.db import migrations, models

SOURCES = [("model", "Model"), ("officer", "Officer"), ("random", "Random")]
DOUBTS = [
    ("dates", "Its years have no case number, and were put together by a date."),
    ("corrected", "It was corrected, and may still count a year taken back."),
    ("mixed", "It joins outcomes from a file with ones that were typed in."),
]


class Migration(migrations.Migration):
    dependencies = [("register", "0001_initial"), ("core", "0003_sent_forms_and_office_names")]

    operations = [
        migrations.CreateModel(
            "Edition",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            "FiledIndicator",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
            ],
        ),
        migrations.CreateModel(
            "Outcome",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "audit",
                    models.ForeignKey("register.audit", models.PROTECT, related_name="outcomes"),
                ),
                (
                    "taxpayer",
                    models.ForeignKey("register.taxpayer", models.PROTECT, related_name="outcomes"),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        "register.batch", models.PROTECT, null=True, related_name="outcomes"
                    ),
                ),
                ("first_year", models.SmallIntegerField()),
                ("last_year", models.SmallIntegerField()),
                ("opened_on", models.DateField(null=True)),
                ("closed_on", models.DateField(null=True)),
                ("recovery", models.BigIntegerField(null=True)),
                ("tax_before", models.BigIntegerField(null=True)),
                ("tax_after", models.BigIntegerField(null=True)),
                ("income_before", models.BigIntegerField(null=True)),
                ("income_after", models.BigIntegerField(null=True)),
                ("hours", models.FloatField(null=True)),
                ("case_no", models.CharField(blank=True, max_length=60)),
                ("source", models.CharField(blank=True, choices=SOURCES, max_length=10)),
                (
                    "recorded_by",
                    models.ForeignKey(
                        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
                    ),
                ),
                ("recorded_at", models.DateTimeField()),
                ("replaced_at", models.DateTimeField(null=True)),
                ("replaced_on", models.DateField(null=True)),
            ],
        ),
        migrations.AddField(
            "audit",
            "segment",
            models.CharField(
                blank=True, choices=[("SME", "SME"), ("LT", "Large taxpayers")], max_length=3
            ),
        ),
        migrations.AddField(
            "audit",
            "office",
            models.ForeignKey("core.office", models.PROTECT, null=True, related_name="audits"),
        ),
        migrations.AddField(
            "audit", "years", models.JSONField(default=list), preserve_default=False
        ),
        migrations.AddField(
            "audit", "doubt", models.CharField(blank=True, choices=DOUBTS, max_length=10)
        ),
        migrations.AddField("batch", "edition", models.BigIntegerField(default=0)),
        migrations.AddField("batch", "published_at", models.DateTimeField(null=True)),
        migrations.AddField("batch", "withdrawn_at", models.DateTimeField(null=True)),
        migrations.AddField("batch", "misled_models", models.BooleanField(default=False)),
        migrations.AddField("batch", "indicators", models.JSONField(default=list)),
        migrations.AddField("batch", "checked_again", models.JSONField(default=list)),
        migrations.AddField("taxpayer", "first_details", models.TextField(null=True)),
    ]
