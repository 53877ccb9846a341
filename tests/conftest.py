"""Tests run on SQLite or, with TEST_SERVICES=1, on a PostgreSQL and a Redis that they start.

Jobs use threads with connections of their own, so tests cannot sit in a transaction. Each starts
from a copy of a prepared database instead.
"""

import atexit
import os
import shutil
import tempfile

import django
import pytest
from django.test.utils import setup_test_environment
from hypothesis import HealthCheck, settings

from tests.databases import Database
from tests.services import PostgreSQL, Redis

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

HOME = tempfile.mkdtemp(prefix="veritas-test-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
SERVICES = {}
if os.environ.get("TEST_SERVICES"):
    SERVICES.update(postgresql=PostgreSQL(), redis=Redis(HOME))
    atexit.register(SERVICES["postgresql"].remove)
    atexit.register(SERVICES["redis"].kill)
DATABASE = Database(HOME, SERVICES["postgresql"].url if SERVICES else None)
DATABASE.create()
for name in [name for name in os.environ if name.startswith("VERITAS_")]:
    del os.environ[name]
os.environ.update(
    VERITAS_HOME=HOME,
    DATABASE_URL=DATABASE.url,
    REDIS_URL=SERVICES["redis"].url if SERVICES else "",
    DJANGO_SETTINGS_MODULE="veritas_site.settings",
    DJANGO_ALLOW_ASYNC_UNSAFE="1",  # Playwright keeps an event loop in the test's thread
)


django.setup()
setup_test_environment()
django.conf.settings.PASSWORD_HASHERS.insert(0, "django.contrib.auth.hashers.MD5PasswordHasher")


@pytest.fixture(scope="session")
def database():
    from apps.core.schema import ensure_schema

    ensure_schema()
    DATABASE.save("empty")
    yield DATABASE
    DATABASE.drop()


@pytest.fixture
def db(database):
    """An empty install."""
    database.restore("empty")


@pytest.fixture(scope="session")
def _trained(database, tmp_path_factory):
    from tests.kit import load_synthetic, veritas

    database.restore("empty")
    load_synthetic(tmp_path_factory.mktemp("synthetic"))
    veritas("train")
    database.save("trained")


@pytest.fixture
def trained(database, _trained):
    """A synthetic register of 3,000 declarations, with an active model set."""
    database.restore("trained")


@pytest.fixture
def services():
    """The PostgreSQL and Redis of this run, by name; empty on SQLite."""
    return SERVICES
