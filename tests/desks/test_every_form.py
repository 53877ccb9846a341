"""Every form in the URL configuration that changes something refuses a stale page and works once.

A new form fails here until it has a row in SENT.
"""

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core import files
from apps.core.access import NO_LOGIN, roles_of
from apps.core.guard import TOKEN_FIELD, is_guarded
from apps.core.models import Event, SentForm
from apps.jobs import queue
from apps.planning.models import Case, Plan
from apps.scoring.models import ModelSet
from tests.kit import PASSWORD, QUARTER, logged_in, person, veritas
from tests.pages import furnish, patterns

NEW_PASSWORD = "another long password"
# For each form: who sends it, and what they type.
SENT = {
    "password": (
        "head",
        {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD},
    ),
    "act-on-firm": ("head", {"reason": "Seen", "action": "referral"}),
    "open-case": ("head", {}),
    "record-outcome": ("head", lambda: {f"year_{Case.objects.get(state='opened').years[0]}": 5}),
    "take-back-audit": ("head", {"reason": "The wrong firm"}),
    "build-plan": ("head", {"quarter": QUARTER}),
    "redraft-plan": ("head", {"capacity": 5}),
    "act-on-cases": ("head", {"all": "on"}),
    "add-case": (
        "head",
        lambda: {"tin": Case.objects.get(plan=2, rank=1).taxpayer.tin, "reason": "A tip"},
    ),
    "submit-plan": ("head", {}),
    "decide-plan": ("director", {"approve": ""}),
    "discard-plan": ("head", {}),
    "end-quarter": ("head", {"carry": ""}),
    "overrule": ("head", {"reason": "Not explained"}),
    "what-if": ("director", {"thresholds": "900", "strategies": ["expected"]}),
    "adopt": ("director", {"row": 0}),
    "rules": ("director", {"sme_capacity": 9}),
    "upload": ("analyst", lambda: {"chosen": SimpleUploadedFile("a.csv", b"tin\n1\n")}),
    "columns": ("analyst", {"check": ""}),
    "load": ("analyst", {"skip_invalid": ""}),
    "withdraw": ("analyst", {}),
    "new-source": ("analyst", {"name": "New", "kind": "outcomes", "query": "SELECT 1"}),
    "source": ("analyst", {"kind": "outcomes", "query": "SELECT 2"}),
    "delete-source": ("analyst", {}),
    "delete-mapping": ("analyst", {}),
    "train": ("analyst", {}),
    "schedule": ("analyst", {"every_days": 7}),
    "promote": ("analyst", {}),
    "backtest": ("director", {}),
    "lab": ("analyst", {}),
    "factors": ("director", {}),
    "cancel-job": ("analyst", {}),
    "new-user": ("administrator", {"username": "new", "role": "head"}),
    "edit-user": ("administrator", {"full_name": "New name"}),
    "new-user-password": ("administrator", {}),
    "offices": ("administrator", {"name": "New office"}),
    "edit-office": ("administrator", {"name": "New name"}),
    "keys": ("administrator", {"name": "New key"}),
    "revoke-key": ("administrator", {}),
    "settings": ("administrator", {"idle_minutes": 44}),
}
# These only add something, and show nothing that could go out of date.
ONLY_ADD = {
    *("password", "upload", "new-source", "train", "backtest", "lab", "factors"),
    *("new-user", "offices", "keys"),
}
# After these, the page's version stays as it was, so something else has to make it stale.
OVERTAKEN_BY = {
    "build-plan": lambda: veritas("settings", "random_share=20%"),
    "what-if": lambda: veritas("settings", "random_share=20%"),
    "withdraw": lambda: veritas("imports", "withdraw", 3),
    "add-case": lambda: logged_in("head").post(f"/plans/{Plan.objects.first().pk}/submit/"),
    "act-on-cases": lambda: logged_in("head").post("/plans/1/end/", {"release": ""}),
    "columns": lambda: apps.get_model("intake.Upload").objects.update(mapping='decimal = "."'),
}


@pytest.fixture(scope="module")
def _furnished(database, _trained):
    database.restore("trained")
    addresses = furnish()
    person("administrator")
    waiting = Plan.objects.get(pk=2)
    other = ModelSet.objects.get()
    vars(other).update(id=None, activated_at=None)
    other.save(force_insert=True)
    files.put(f"model/{other.pk}", files.get("model/1"))
    addresses["promote"] = addresses["promote"].replace("/1/", f"/{other.pk}/")
    addresses["decide-plan"] = f"/plans/{waiting.pk}/decide/"
    addresses["cancel-job"] = f"/jobs/{queue.create('backtest', {'waits': 1}, None).pk}/cancel/"
    database.save("furnished")
    return addresses


@pytest.fixture
def addresses(database, _furnished, request):
    database.restore("furnished")
    if request.node.callspec.params["name"] == "decide-plan":
        logged_in("head").post("/plans/2/submit/", {"drop_conflicts": ""})
    return _furnished


def records():
    """All that is stored, but for the log of who looked at what."""
    ours = (model for model in apps.get_models() if model.__module__.startswith("apps."))
    left_out = ("Chunk", "Score", "Declaration")
    stored = {
        m: list(m.objects.order_by("pk").values_list()) for m in ours if m.__name__ not in left_out
    }
    return stored | {Event: list(Event.objects.exclude(action="view case").values_list())}


def typed(name):
    values = SENT[name][1]
    return values() if callable(values) else values


def test_every_form_is_guarded_and_has_a_row(db):
    pages = [p for p in patterns() if NO_LOGIN not in roles_of(p.callback) and p.name != "logout"]
    assert {page.name for page in pages if is_guarded(page.callback)} == set(SENT)
    for page in pages:
        if page.name not in SENT and not page.pattern.converters:
            client = logged_in(next(iter(roles_of(page.callback))))
            assert client.post(f"/{page.pattern}", {TOKEN_FIELD: ""}).status_code == 405


@pytest.mark.parametrize("name", SENT)
def test_it_works_once(addresses, name):
    form, sent_before = logged_in(SENT[name][0]).form(addresses[name]), SentForm.objects.count()
    values, before = typed(name), records()
    form.send(**{TOKEN_FIELD: None} | typed(name))
    assert records() == before
    first = form.send(**values)
    assert SentForm.objects.count() == sent_before + 1, first.text
    done = records()
    assert done | {SentForm: []} != before | {SentForm: []}
    assert form.send(**values).url == SentForm.objects.last().location
    assert records() == done


@pytest.mark.parametrize("name", [name for name in SENT if name not in ONLY_ADD | {"load"}])
def test_it_refuses_a_page_that_is_out_of_date(addresses, name):
    client, values = logged_in(SENT[name][0]), typed(name)
    old_page = client.form(addresses[name])
    OVERTAKEN_BY.get(name, lambda: client.form(addresses[name]).send(**values))()
    before = records()
    refused = old_page.send(**values)
    assert records() == before
    if refused.status_code != 404:  # what it was about has been deleted
        shown = client.get(refused.url, follow=True) if refused.status_code == 302 else refused
        assert "out of date" in shown.text


@pytest.mark.parametrize("name", ["load"])
def test_a_check_that_is_out_of_date_is_run_again_and_loads_nothing(addresses, name):
    old_page = logged_in("analyst").form(addresses[name])
    veritas("imports", "withdraw", 3)
    job = apps.get_model("jobs.Job").objects.get(pk=old_page.send().url.split("/")[2])
    assert job.parameters["dry_run"]
