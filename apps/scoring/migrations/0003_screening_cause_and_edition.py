from django.db import migrations, models

CAUSES = [
    ("score", "Its chance of reaching the threshold is high."),
    ("not_covered", "It now files as a bank or insurer, which is not scored."),
    ("drops", "It amends a declaration, and leaves out figures that were there."),
    ("lowers", "It amends a declaration to a lower risk, with no more profit."),
]


class Migration(migrations.Migration):
    dependencies = [("scoring", "0002_snapshot_through")]

    operations = [
        migrations.AddField(
            "screening", "cause", models.CharField(blank=True, choices=CAUSES, max_length=12)
        ),
        migrations.AddField("screening", "edition", models.BigIntegerField(default=0)),
        migrations.AddField("screening", "given", models.TextField(blank=True)),
    ]
