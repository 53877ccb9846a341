import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('register', '0001_initial'),
        ('scoring', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Plan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('segment', models.CharField(choices=[('SME', 'SME'), ('LT', 'Large taxpayers')], max_length=3)),
                ('quarter', models.CharField(max_length=6)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('submitted', 'Submitted'), ('approved', 'Approved'), ('returned', 'Returned')], default='draft', max_length=10)),
                ('brief', models.JSONField()),
                ('seed', models.BigIntegerField()),
                ('counts', models.JSONField()),
                ('expected', models.FloatField(default=0)),
                ('low', models.FloatField(default=0)),
                ('high', models.FloatField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('submitted_at', models.DateTimeField(null=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('comment', models.TextField(blank=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('decided_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('model_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='plans', to='scoring.modelset')),
                ('office', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='plans', to='core.office')),
                ('submitted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('referral', 'Referred for audit'), ('dismissal', 'Dismissed')], max_length=10)),
                ('reason', models.TextField()),
                ('through_year', models.SmallIntegerField()),
                ('standing', models.BooleanField(default=True)),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('made_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('taxpayer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='register.taxpayer')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('standing', True)), fields=('taxpayer',), name='one_standing_decision')],
            },
        ),
        migrations.CreateModel(
            name='Case',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rank', models.PositiveIntegerField(null=True)),
                ('source', models.CharField(choices=[('model', 'Model'), ('officer', 'Officer'), ('random', 'Random')], max_length=10)),
                ('name', models.CharField(blank=True, max_length=300)),
                ('office_name', models.CharField(blank=True, max_length=100)),
                ('sector', models.CharField(max_length=60)),
                ('years', models.JSONField()),
                ('expires_on', models.DateField()),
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
                ('below_threshold', models.BooleanField(default=False)),
                ('inclusion', models.FloatField(null=True)),
                ('reasons', models.TextField(blank=True)),
                ('state', models.CharField(choices=[('planned', 'Planned'), ('assigned', 'Assigned'), ('opened', 'Opened'), ('closed', 'Closed'), ('dropped', 'Dropped'), ('carried', 'Carried over')], default='planned', max_length=10)),
                ('note', models.TextField(blank=True)),
                ('reserved', models.BooleanField(default=False)),
                ('opened_on', models.DateField(null=True)),
                ('closed_on', models.DateField(null=True)),
                ('recovery', models.BigIntegerField(null=True)),
                ('assignee', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='cases', to=settings.AUTH_USER_MODEL)),
                ('carried_from', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='carried_to', to='planning.case')),
                ('taxpayer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='cases', to='register.taxpayer')),
                ('plan', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='cases', to='planning.plan')),
            ],
            options={
                'ordering': ['rank', 'id'],
                'constraints': [models.UniqueConstraint(fields=('plan', 'taxpayer'), name='taxpayer_once_in_a_plan'), models.UniqueConstraint(condition=models.Q(('reserved', True)), fields=('taxpayer',), name='taxpayer_in_one_live_plan')],
            },
        ),
    ]
