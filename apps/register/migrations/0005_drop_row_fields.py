from django.db import migrations

MOVED_TO_OUTCOME = (
    "batch",
    "first_year",
    "last_year",
    "tax_before",
    "tax_after",
    "income_before",
    "income_after",
)


class Migration(migrations.Migration):
    dependencies = [("register", "0004_group_audits")]

    operations = [
        *(migrations.RemoveField("audit", name) for name in MOVED_TO_OUTCOME),
        migrations.DeleteModel("TaxpayerEdit"),
    ]
