"""Logins, lock-outs, and what the log keeps of them."""

from django.test import Client

from apps.core.models import Event
from tests.kit import PASSWORD, logged_in, person


def test_enabling_a_user_again_does_not_bring_their_login_back(db):
    administrator, head = logged_in("administrator"), logged_in("head")
    for is_active in (None, "on"):
        administrator.form(f"/users/{head.user.pk}/").send(is_active=is_active)
    assert head.get("/plans/").url.startswith("/login/")


def test_failed_logins_and_lock_outs_are_logged_and_shown(db):
    person("head")
    for _ in range(5):
        Client().post("/login/", {"username": "head", "password": "wrong"})
    actions = list(Event.objects.filter(subject="head").values_list("action", flat=True))
    assert (actions.count("failed login"), actions.count("lock out")) == (5, 1)
    assert "Locked out" in logged_in("administrator").get("/users/").text


def test_changing_one_s_password_is_logged(db):
    new = dict.fromkeys(("new_password1", "new_password2"), "another long password")
    logged_in("head").post("/password/", {"old_password": PASSWORD, **new})
    assert Event.objects.filter(actor="head", action="change password").exists()


def test_a_controller_with_no_office_is_warned_of(db):
    page = logged_in("administrator").post("/users/new/", {"username": "a", "role": "controller"})
    assert "has no office" in page.text
