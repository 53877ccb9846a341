from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("planning", "0003_link_cases")]

    operations = [
        migrations.RemoveField("case", name) for name in ("opened_on", "closed_on", "recovery")
    ]
