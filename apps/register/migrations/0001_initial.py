import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=20)),
                ('name', models.CharField(max_length=500)),
                ('state', models.CharField(choices=[('loading', 'Loading'), ('published', 'Loaded'), ('withdrawn', 'Withdrawn')], db_index=True, default='loading', max_length=10)),
                ('summary', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Taxpayer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tin', models.CharField(max_length=40, unique=True)),
                ('name', models.CharField(blank=True, max_length=300)),
                ('segment', models.CharField(blank=True, choices=[('SME', 'SME'), ('LT', 'Large taxpayers')], max_length=3)),
                ('activity_code', models.CharField(blank=True, max_length=60)),
                ('sector', models.CharField(blank=True, max_length=60)),
                ('status', models.CharField(choices=[('active', 'Active'), ('inactive', 'Inactive'), ('exempt', 'Exempt')], default='active', max_length=10)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='taxpayers', to='register.batch')),
                ('office', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='taxpayers', to='core.office')),
            ],
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='register.batch')),
                ('taxpayer', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='register.taxpayer')),
            ],
        ),
        migrations.CreateModel(
            name='Audit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_year', models.SmallIntegerField()),
                ('last_year', models.SmallIntegerField()),
                ('opened_on', models.DateField(null=True)),
                ('closed_on', models.DateField(null=True)),
                ('recovery', models.BigIntegerField(null=True)),
                ('tax_before', models.BigIntegerField(null=True)),
                ('tax_after', models.BigIntegerField(null=True)),
                ('income_before', models.BigIntegerField(null=True)),
                ('income_after', models.BigIntegerField(null=True)),
                ('hours', models.FloatField(null=True)),
                ('case_no', models.CharField(blank=True, max_length=60)),
                ('source', models.CharField(blank=True, choices=[('model', 'Model'), ('officer', 'Officer'), ('random', 'Random')], max_length=10)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='audits', to='register.batch')),
                ('taxpayer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='audits', to='register.taxpayer')),
            ],
        ),
        migrations.CreateModel(
            name='TaxpayerEdit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('before', models.TextField()),
                ('after', models.TextField()),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='edits', to='register.batch')),
                ('taxpayer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='register.taxpayer')),
            ],
        ),
        migrations.CreateModel(
            name='Declaration',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fiscal_year', models.SmallIntegerField()),
                ('version', models.IntegerField(null=True)),
                ('filed_on', models.DateField(null=True)),
                ('segment', models.CharField(choices=[('SME', 'SME'), ('LT', 'Large taxpayers')], max_length=3)),
                ('activity_code', models.CharField(blank=True, max_length=60)),
                ('sector', models.CharField(blank=True, max_length=60)),
                ('indicators', models.TextField(default='{}')),
                ('fixed_assets', models.BigIntegerField(null=True)),
                ('inventories', models.BigIntegerField(null=True)),
                ('receivables', models.BigIntegerField(null=True)),
                ('cash', models.BigIntegerField(null=True)),
                ('current_assets', models.BigIntegerField(null=True)),
                ('total_assets', models.BigIntegerField(null=True)),
                ('payables', models.BigIntegerField(null=True)),
                ('tax_payable', models.BigIntegerField(null=True)),
                ('current_liabilities', models.BigIntegerField(null=True)),
                ('long_term_debt', models.BigIntegerField(null=True)),
                ('total_liabilities', models.BigIntegerField(null=True)),
                ('equity', models.BigIntegerField(null=True)),
                ('retained_earnings', models.BigIntegerField(null=True)),
                ('turnover', models.BigIntegerField(null=True)),
                ('cost_of_sales', models.BigIntegerField(null=True)),
                ('gross_profit', models.BigIntegerField(null=True)),
                ('operating_expenses', models.BigIntegerField(null=True)),
                ('operating_profit', models.BigIntegerField(null=True)),
                ('financial_expenses', models.BigIntegerField(null=True)),
                ('profit_before_tax', models.BigIntegerField(null=True)),
                ('net_profit', models.BigIntegerField(null=True)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='declarations', to='register.batch')),
                ('taxpayer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='declarations', to='register.taxpayer')),
            ],
            options={
                'indexes': [models.Index(fields=['taxpayer', 'fiscal_year'], name='declaration_key')],
            },
        ),
    ]
