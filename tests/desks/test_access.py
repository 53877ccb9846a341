"""Who may use which URL. A new URL fails here until it is given a row."""

import time

import pytest
from django.db import DatabaseError
from django.test import Client

from apps.core.models import Event, Role, User
from apps.planning.models import Case
from apps.register.models import Taxpayer
from tests.kit import PASSWORD, logged_in, person, rows_of
from tests.pages import OFFICE, approved, drafted, furnish, patterns

OPEN = {"login", "healthz", "api-schema", "api-docs", "api-slash"}
WITH_A_SECRET = {"api-score", "api-batch", "metrics"}
ALLOWED = {
    "controller head director analyst administrator": "home logout password",
    "controller head director analyst": "flagged reviews firm",
    "controller head": "act-on-firm open-case record-outcome take-back-audit",
    "controller": "my-cases",
    "head director analyst": "plans plan plan-csv plan-xlsx results",
    "head director": "dismissals what-if",
    "head analyst": "build-plan doubts",
    "head": "act-on-cases add-case submit-plan end-quarter discard-plan redraft-plan overrule",
    "director": "decide-plan scenario scenario-csv scenario-xlsx adopt rules",
    "director analyst": """model-sets model-set model-drift backtest factors factor-study survey
        jobs job cancel-job""",
    "analyst": """train schedule promote data upload columns import-summary load
        rejects batch withdraw template saved-mapping delete-mapping new-source source
        delete-source lab comparison""",
    "administrator": """users new-user edit-user new-user-password offices edit-office keys
        revoke-key settings events""",
}
ROLES_OF = {name: roles.split() for roles, names in ALLOWED.items() for name in names.split()}


def test_every_url_has_a_row():
    assert {pattern.name for pattern in patterns()} == OPEN | WITH_A_SECRET | set(ROLES_OF)


def test_each_role_reaches_its_urls_and_no_others(trained):
    addresses = furnish()
    for role in [None, *Role.values]:
        client = logged_in(role, OFFICE if role == "controller" else None) if role else Client()
        assert {client.post(addresses[name]).status_code for name in WITH_A_SECRET} == {401}
        for name, roles in ROLES_OF.items():
            response = client.get(addresses[name])
            if role in roles:
                assert response.status_code in (200, 302, 405), (role, name)
                assert not response.get("Location", "").startswith("/login")
                continue
            for refused in (response, client.post(addresses[name])):
                assert refused.status_code in ((403, 404, 405) if role else (302,)), (role, name)
                assert role or refused.url.startswith("/login/")
            assert refused.status_code != 405, (role, name)


@pytest.mark.parametrize("role", ["controller", "head"])
def test_another_offices_case_is_a_404_and_its_firms_are_in_no_list(trained, role):
    plan, client = approved(capacity=60), logged_in(role, "Coast")
    case = plan.cases.filter(taxpayer__office__name=OFFICE).first()
    firm = f"/declarations/firm/{case.taxpayer_id}/"
    for url in (firm, f"/cases/{case.pk}/open/", f"/cases/{case.pk}/outcome/"):
        assert client.get(url).status_code == 404
    assert client.post(f"{firm}act/", {"reason": "x", "action": "dismissal"}).status_code == 404
    assert firm not in client.get(f"/declarations/?show=all&q={case.taxpayer.tin}").text
    shown = client.get("/declarations/?show=all").context["rows"].rows
    assert {score.taxpayer.office.name for score in shown} == {"Coast"}


def test_a_head_of_one_office_plans_and_exports_only_that_office(trained):
    national, head = approved(capacity=60), logged_in("head", "Coast")
    for plan in (national, drafted(head)):
        rows = rows_of(head.get(f"/plans/{plan.pk}/list.csv").getvalue().decode())
        assert {row["office"] for row in rows} == {"Coast"}
    head.post(
        f"/plans/{national.pk}/cases/?source=model",
        {"all": "on", "remove": "", "reason": "x", "confirmed": ""},
    )
    assert {case.office_name for case in Case.objects.filter(state="dropped")} == {"Coast"}
    assert head.get(f"/plans/{drafted(logged_in('head')).pk}/").status_code == 404
    outside = Taxpayer.objects.filter(office__name=OFFICE).first().tin
    assert (
        "no taxpayer" in head.post(f"/plans/{plan.pk}/add/", {"tin": outside, "reason": "x"}).text
    )


def test_repeated_failures_lock_a_name_out(db):
    person("director")
    client, form = Client(), {"username": "director", "password": "wrong"}
    for _ in range(5):
        assert "Too many" not in client.post("/login/", form).text
    assert "Too many" in client.post("/login/", form | {"password": PASSWORD}).text


def test_an_idle_login_ends_and_so_does_a_disabled_users(db):
    idle, disabled = logged_in("analyst"), logged_in("director")
    session = idle.session
    session["active_at"] = time.time() - 31 * 60
    session.save()
    User.objects.filter(role="director").update(is_active=False)
    for client in (idle, disabled):
        assert client.get("/models/").url.startswith("/login/")


def test_only_our_own_scripts_may_run_and_pages_are_not_cached(db):
    response = Client().get("/login/")
    assert "script-src 'self';" in response["Content-Security-Policy"]
    assert response["Cache-Control"].count("no-store")


def test_the_log_records_what_matters_and_cannot_be_changed(trained):
    plan, head = approved(), logged_in("head")
    head.get(f"/declarations/firm/{plan.cases.first().taxpayer_id}/")
    head.get(f"/plans/{plan.pk}/list.xlsx")
    logged = set(Event.objects.values_list("actor", "action"))
    assert {("head", "view case"), ("head", "export"), ("director", "approve")} <= logged
    assert ("(command line)", "promote") in logged
    with pytest.raises(DatabaseError):
        Event.objects.update(actor="someone else")
    with pytest.raises(DatabaseError):
        Event.objects.all().delete()
