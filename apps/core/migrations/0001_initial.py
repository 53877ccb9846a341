import apps.core.models
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='ApiKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('prefix', models.CharField(max_length=12)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('limited', models.BooleanField(default=False, verbose_name='Answer with the receipt and action only')),
                ('test', models.BooleanField(default=False, verbose_name='A test key, which stores nothing')),
                ('rate', models.PositiveIntegerField(default=500, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)], verbose_name='requests a second')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('revoked_at', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.CharField(db_index=True, max_length=150)),
                ('action', models.CharField(db_index=True, max_length=40)),
                ('subject', models.CharField(blank=True, db_index=True, max_length=200)),
                ('detail', models.TextField(blank=True)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='LoginFailure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name_digest', models.CharField(db_index=True, max_length=64)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Office',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True, verbose_name='name')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('currency_code', models.CharField(blank=True, max_length=3)),
                ('encoding', models.CharField(default='cp1252', max_length=20)),
                ('sector_table', models.JSONField(default=apps.core.models._sector_table)),
                ('uncovered_codes', models.JSONField(blank=True, default=apps.core.models._uncovered)),
                ('price_levels', models.JSONField(blank=True, default=dict)),
                ('sme_threshold', models.BigIntegerField(blank=True, null=True)),
                ('lt_threshold', models.BigIntegerField(blank=True, null=True)),
                ('sme_cut_off', models.FloatField(blank=True, null=True)),
                ('sme_strategy', models.CharField(choices=[('expected', 'Expected recovery'), ('cascade', 'Cascade'), ('dual_head', 'Dual-head network'), ('largest', 'Largest first')], default='expected', max_length=20)),
                ('lt_strategy', models.CharField(choices=[('expected', 'Expected recovery'), ('cascade', 'Cascade'), ('dual_head', 'Dual-head network'), ('largest', 'Largest first')], default='expected', max_length=20)),
                ('sme_capacity', models.PositiveIntegerField(default=100)),
                ('lt_capacity', models.PositiveIntegerField(default=25)),
                ('random_share', models.FloatField(default=0.05)),
                ('nudge_cut_off', models.FloatField(blank=True, null=True)),
                ('review_cut_off', models.FloatField(default=0.5)),
                ('expiry_years', models.PositiveSmallIntegerField(default=5)),
                ('quiet_months', models.PositiveSmallIntegerField(default=6)),
                ('idle_minutes', models.PositiveSmallIntegerField(default=30)),
                ('draw_secret', models.CharField(default=apps.core.models._draw_secret, max_length=64)),
                ('synthetic', models.BooleanField(default=False)),
                ('revision', models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Chunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('position', models.PositiveIntegerField()),
                ('data', models.BinaryField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('key', 'position'), name='chunk_once')],
            },
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('username', models.CharField(max_length=150, unique=True, verbose_name='user name')),
                ('full_name', models.CharField(blank=True, max_length=150, verbose_name='full name')),
                ('role', models.CharField(choices=[('controller', 'Tax controller'), ('head', 'Head of department'), ('director', 'Director'), ('analyst', 'Analyst'), ('administrator', 'Administrator')], max_length=20, verbose_name='role')),
                ('is_active', models.BooleanField(default=True, verbose_name='can log in')),
                ('office', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='users', to='core.office', verbose_name='office')),
            ],
            options={
                'ordering': ['username'],
            },
        ),
    ]
