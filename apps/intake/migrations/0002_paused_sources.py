from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("intake", "0001_initial"), ("register", "0001_initial")]

    operations = [
        migrations.AddField(
            "source",
            "paused",
            models.BooleanField(
                default=False,
                help_text="One of its imports was withdrawn. Loading it by hand also ends the pause.",
                verbose_name="Keep its schedule paused",
            ),
        ),
        migrations.CreateModel(
            "Pull",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey("intake.source", models.CASCADE, related_name="pulls"),
                ),
                (
                    "batch",
                    models.OneToOneField("register.batch", models.CASCADE, related_name="pull"),
                ),
            ],
        ),
    ]
