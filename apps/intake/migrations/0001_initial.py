import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True, verbose_name='name')),
                ('kind', models.CharField(choices=[('declarations', 'Declarations'), ('outcomes', 'Audit outcomes'), ('taxpayers', 'Taxpayers')], default='declarations', max_length=20, verbose_name='what it gives')),
                ('variable', models.CharField(default='VERITAS_SOURCE_URL', help_text='The installer sets it for the workers, to a URL with a read-only login.', max_length=100, validators=[django.core.validators.RegexValidator('^VERITAS_SOURCE_[A-Z0-9_]+\\Z', 'Its name must start with VERITAS_SOURCE_, in capitals.')], verbose_name='variable with the database’s address')),
                ('query', models.TextField(help_text='One SELECT. It runs in a read-only transaction.', verbose_name='query')),
                ('mapping', models.TextField(blank=True, help_text='As in a mapping file. Not needed if the query uses our names.', verbose_name='mapping')),
                ('every_hours', models.PositiveSmallIntegerField(default=0, help_text='0 runs it only when asked. A scheduled run loads nothing if any row is invalid.', verbose_name='load it every so many hours')),
                ('last_scheduled', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='SavedMapping',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('declarations', 'Declarations'), ('outcomes', 'Audit outcomes'), ('taxpayers', 'Taxpayers')], max_length=20)),
                ('text', models.TextField()),
            ],
            options={
                'ordering': ['kind', 'name'],
                'constraints': [models.UniqueConstraint(fields=('kind', 'name'), name='mapping_name_once')],
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('declarations', 'Declarations'), ('outcomes', 'Audit outcomes'), ('taxpayers', 'Taxpayers')], max_length=20)),
                ('files', models.JSONField()),
                ('mapping', models.TextField(blank=True)),
                ('suggested', models.JSONField(null=True)),
                ('sample', models.JSONField(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
    ]
