"""No page asks the database more often for having more to show."""

from datetime import date

from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.casework.models import Note
from apps.core.access import roles_of
from apps.core.models import Office, Role
from apps.intake.models import SavedMapping, Source
from apps.jobs.models import Job
from apps.lab.models import Experiment
from apps.planning.decisions import decide
from apps.planning.models import Case, Plan
from apps.register.models import Batch, Taxpayer
from apps.scoring.models import ModelSet
from apps.strategy.models import Scenario
from tests.kit import load, logged_in, person, veritas
from tests.pages import OFFICE, approved, furnish, patterns
from tests.portal.kit import FILING, Portal

COPIES = 4


def queries(addresses):
    """Of each page, for each role that may see it."""
    counts = {}
    for role in Role.values:
        client = logged_in(role, OFFICE if role == "controller" else None)
        for pattern in patterns():
            url = addresses[pattern.name]
            if role in roles_of(pattern.callback) and client.get(url).status_code == 200:
                with CaptureQueriesContext(connection) as made:
                    client.get(url)
                counts[role, url] = len(made)
    return counts


def file_for_review(count):
    firms = Taxpayer.objects.filter(office__name=OFFICE, cases=None, screenings=None)[:count]
    Portal().batch([FILING | {"tin": firm.tin} for firm in firms])


def copy(row, **fields):
    row.pk, row._state.adding = None, True
    vars(row).update(fields)
    row.save()


def test_every_page_takes_as_many_queries_with_more_of_everything(trained):
    addresses = furnish()
    veritas("settings", "review_cut_off=0%")
    file_for_review(1)
    few = queries(addresses)

    file_for_review(COPIES)
    first, more = Plan.objects.filter(state="approved").get(), approved(capacity=50)
    moved = more.cases.order_by("-rank").values_list("pk", flat=True)[:25]
    Case.objects.filter(pk__in=list(moved)).update(plan=first)
    closed = (
        f"{case.taxpayer.tin},{case.years[-1]},{date.today()},9\n" for case in more.cases.all()
    )
    load("outcomes", "tin,fiscal_year,closed_on,recovery\n" + "".join(closed))
    veritas("score")
    for firm in Taxpayer.objects.filter(cases=None, screenings=None, decisions=None)[:COPIES]:
        decide(firm, "dismissal", "Explained", person("head"))
    for at in range(COPIES):
        person("controller", Office.named(f"Office {at}")[0].name)
        copy(Plan.objects.first(), state="submitted")
        for model in (Note, Job, Scenario, Batch, ModelSet):
            copy(model.objects.first())
        for kind in ("compare", "factors"):
            copy(Experiment.objects.filter(kind=kind).first())
        for model in (SavedMapping, Source):
            copy(model.objects.first(), name=f"Copy {at}")
    many = queries(addresses)
    assert len(few) > 60
    assert {page: (count, many[page]) for page, count in few.items() if many[page] > count} == {}
