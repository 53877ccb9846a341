from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("core", "0002_append_only_events")]

    operations = [
        migrations.CreateModel(
            "SentForm",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("nonce", models.CharField(max_length=32, unique=True)),
                ("location", models.TextField()),
                ("at", models.DateTimeField(db_index=True, default=timezone.now)),
            ],
        ),
        migrations.AddField("office", "former_names", models.JSONField(default=list)),
        migrations.AddField("office", "from_data", models.BooleanField(default=False)),
        # Only the default changes, so existing keys keep their setting.
        migrations.AlterField("apikey", "limited", models.BooleanField(default=True)),
        migrations.AlterField(
            "apikey",
            "test",
            models.BooleanField(
                default=False,
                verbose_name="A test key, whose filings are checked and get a sample answer",
            ),
        ),
    ]
