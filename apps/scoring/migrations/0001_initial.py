import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('register', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Backtest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('summary', models.JSONField()),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Schedule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('every_days', models.PositiveSmallIntegerField(default=0)),
                ('promote', models.BooleanField(default=False)),
                ('last_run', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='ModelSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('activated_at', models.DateTimeField(null=True)),
                ('options', models.JSONField()),
                ('report', models.JSONField()),
                ('checksum', models.CharField(max_length=64)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Sheet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('building', 'Building'), ('live', 'Live'), ('retired', 'Retired')], default='building', max_length=10)),
                ('changed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('snapshot', models.CharField(blank=True, max_length=100)),
                ('model_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='sheets', to='scoring.modelset')),
            ],
        ),
        migrations.CreateModel(
            name='Score',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fiscal_year', models.SmallIntegerField()),
                ('segment', models.CharField(choices=[('SME', 'SME'), ('LT', 'Large taxpayers')], max_length=3)),
                ('sector', models.CharField(max_length=60)),
                ('size', models.FloatField(null=True)),
                ('chance', models.FloatField()),
                ('amount', models.FloatField()),
                ('expected', models.FloatField()),
                ('above_threshold', models.FloatField()),
                ('dual_chance', models.FloatField()),
                ('revenue_at_risk', models.FloatField()),
                ('anomaly', models.FloatField()),
                ('flagged', models.BooleanField()),
                ('unfamiliar', models.BooleanField()),
                ('audited', models.BooleanField()),
                ('declaration', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='register.declaration')),
                ('taxpayer', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='scores', to='register.taxpayer')),
                ('sheet', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='scores', to='scoring.sheet')),
            ],
        ),
        migrations.CreateModel(
            name='Screening',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('receipt', models.CharField(max_length=32)),
                ('fiscal_year', models.SmallIntegerField()),
                ('follows', models.BigIntegerField(null=True)),
                ('action', models.CharField(blank=True, choices=[('accept', 'Accept'), ('nudge', 'Nudge'), ('review', 'Review')], max_length=10)),
                ('awaits_review', models.BooleanField()),
                ('received_at', models.DateTimeField()),
                ('declaration', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='screening', to='register.declaration')),
                ('key', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.apikey')),
                ('taxpayer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='screenings', to='register.taxpayer')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('awaits_review', True)), fields=['taxpayer'], name='awaiting_review')],
                'constraints': [models.UniqueConstraint(fields=('taxpayer', 'fiscal_year', 'follows'), name='filings_take_turns')],
            },
        ),
        migrations.AddConstraint(
            model_name='sheet',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'live')), fields=('state',), name='one_live_sheet'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.UniqueConstraint(fields=('sheet', 'taxpayer', 'fiscal_year'), name='score_once'),
        ),
    ]
