"""What tests do as users would: run commands, write files, log in."""

import csv
import io
import json
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from apps.core.accounts import add_user
from apps.core.models import Chunk, Office, User
from apps.demo.files import economy_of, write_files
from apps.jobs.models import Job
from apps.jobs.runner import work
from apps.planning.quarters import Quarter
from apps.scoring import loading
from tests.forms import Browser

PASSWORD = "a long enough password"
QUARTER = str(Quarter.of(date.today()))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def veritas(*arguments, status=0):
    """Run a command in this process, and check its exit status."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    try:
        call_command(*map(str, arguments), stdout=out, stderr=err, traceback=True)
    except SystemExit as stop:
        code = stop.code
    assert code == status, err.getvalue()
    return Result(code, out.getvalue(), err.getvalue())


def file_of(content, name="file.csv"):
    path = Path(tempfile.mkdtemp(dir=settings.HOME)) / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(kind, content, *options, mapping=None, status=0):
    mapped = ["--mapping", file_of(mapping, "mapping.toml")] if mapping else []
    return veritas("import", kind, file_of(content), "--json", *mapped, *options, status=status)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def written(*arguments):
    """The rows of the CSV that a command writes."""
    path = file_of("")
    veritas(*arguments, "--out", path)
    return rows_of(path.read_text(encoding="utf-8"))


def exported(kind, *options):
    return written("export", kind, *options)


def planned(*options, segment="SME", capacity=20):
    return written(
        "plan", "--segment", segment, "--quarter", QUARTER, "--capacity", capacity, *options
    )


def load_synthetic(folder, size=3_000, seed=1):
    today = date.today()
    for kind, path in write_files(folder, economy_of(size, seed, today), seed, today).items():
        veritas("import", kind, path)


def person(role, office=None, name=None):
    name = name or "-".join(filter(None, [role, office]))
    return User.objects.filter(username=name).first() or add_user(
        name, role=role, office=office and Office.named(office)[0], password=PASSWORD, by=None
    )


def logged_in(role, office=None, name=None):
    client = Browser()
    client.user = person(role, office, name)
    client.force_login(client.user)
    return client


def finish_jobs():
    """Do what a worker would."""
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        work(job.pk)


def problems(result):
    """An import's problems, as (row, column) pairs."""
    return [(own["row"], own["column"]) for own in result.json["problems"]]


@contextmanager
def damaged_model():
    """The first model set's file is damaged, until it is restored and the services start again."""
    chunk = Chunk.objects.get(key="model/1", position=0)
    Chunk.objects.filter(pk=chunk.pk).update(data=b"damaged")
    loading._opened.cache_clear()
    try:
        yield
    finally:
        chunk.save()
        loading._opened.cache_clear()
