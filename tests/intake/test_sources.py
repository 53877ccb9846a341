"""The example queries, on a PostgreSQL database of the paper's six tables."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psycopg2
import pytest
from django.utils import timezone

from apps.intake.models import Source
from apps.intake.sources import pull_those_due
from apps.jobs.models import Job
from tests.kit import exported, file_of, finish_jobs, logged_in, veritas
from tests.services import ROOT, PostgreSQL

EXAMPLES = ROOT / "examples/sigtas"


@pytest.fixture(scope="module")
def server():
    own = PostgreSQL()
    with closing(psycopg2.connect(own.url)) as connection, connection:
        connection.cursor().execute(
            Path(__file__).with_name("sigtas.sql").read_text(encoding="utf-8")
        )
    yield own
    own.remove()


@pytest.fixture(autouse=True)
def _sigtas(db, server, monkeypatch):
    monkeypatch.setenv("VERITAS_SOURCE_URL", server.url)
    for kind, more in (
        ("outcomes", []),
        ("declarations", ["--mapping", EXAMPLES / "declarations.toml"]),
    ):
        veritas("source", "add", kind, "--kind", kind, "--query", EXAMPLES / f"{kind}.sql", *more)


def shown(kind, names, *options):
    return [[row[name] for name in names.split()] for row in exported(kind, *options)]


def test_the_examples_load_each_version_once_on_their_schedule():
    Source.objects.update(every_hours=24, last_scheduled=timezone.now() - timedelta(hours=25))
    pull_those_due()
    finish_jobs()
    pull_those_due()
    assert [job.state for job in Job.objects.all()] == ["done", "done"]
    assert shown(
        "declarations", "tin segment activity_code filed_on turnover", "--all-versions"
    ) == [
        ["0041", "LT", "0111", "2021-04-03", "1.23"],
        ["0041", "LT", "0111", "2021-06-01", "99999999999999.99"],
        ["0041", "LT", "0111", "2022-04-01", "500.00"],
        ["0042", "SME", "", "2022-03-01", "0.00"],
    ]
    assert shown("outcomes", "fiscal_year closed_on recovery") == [
        ["2020", "2022-09-01", "50.00"],
        ["2021", "2022-09-01", "50.00"],
        ["2021", "", ""],
    ]
    assert veritas("source", "run", "declarations", "--json").json["unchanged"] == 4


def test_the_page_checks_a_source_before_it_loads():
    analyst = logged_in("analyst")
    query = (
        "SELECT fiscal_no AS tin, registered_name AS name FROM taxpayer WHERE registered_name "
        "LIKE '%0%';"
    )
    form = {"name": "firms", "kind": "taxpayers", "variable": "VERITAS_SOURCE_URL", "query": query}
    job = analyst.post("/data/source/new/", form | {"every_hours": 0, "check": ""}).url
    finish_jobs()
    assert exported("taxpayers") == []
    analyst.post(analyst.get(job).url + "load/")
    finish_jobs()
    assert shown("taxpayers", "tin name") == [["0042", "Mill 100%"]]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("DELETE FROM taxpayer", "one SELECT"),
        ("SELECT 1; COMMIT; DELETE FROM taxpayer", "one SELECT"),
        ("SELECT * FROM taxpayer FOR UPDATE", "read-only"),
        ("WITH gone AS (DELETE FROM taxpayer RETURNING *) SELECT * FROM gone", "the database said"),
        ("SELECT * FROM nowhere", '"nowhere" does not exist'),
    ],
)
def test_a_source_cannot_write(query, said):
    options = ("source", "add", "bad", "--kind", "taxpayers", "--query", file_of(query))
    if said == "one SELECT":
        assert said in veritas(*options, status=1).err
    else:
        veritas(*options)
        assert said in veritas("source", "run", "bad", status=1).err
    assert veritas("source", "run", "declarations", "--json").json["new"] == 3


def test_credentials_come_only_from_a_sources_variable_and_are_never_shown(server, monkeypatch):
    options = (
        "--kind",
        "outcomes",
        "--query",
        EXAMPLES / "outcomes.sql",
        "--variable",
        "DATABASE_URL",
    )
    assert "VERITAS_SOURCE_" in veritas("source", "add", "own", *options, status=1).err
    for url in ("user:hunter2@nowhere", server.url.replace("veritas@", "nobody:hunter2@"), ""):
        monkeypatch.setenv("VERITAS_SOURCE_URL", url)
        assert "hunter2" not in veritas("source", "run", "outcomes", status=1).err
