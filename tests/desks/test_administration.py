import pytest
from django.test import Client

from apps.core.models import ApiKey, Policy, User
from tests.kit import logged_in, veritas

pytestmark = pytest.mark.usefixtures("db")


def test_a_new_user_logs_in_with_the_password_shown():
    shown = logged_in("administrator").post("/users/new/", {"username": "new", "role": "head"})
    form = {"username": "new", "password": shown.context["secret"]}
    assert Client().post("/login/", form).url == "/"


def test_the_last_administrator_stays():
    client = logged_in("administrator")
    assert "only administrator" in client.post(f"/users/{client.user.pk}/", {"role": "head"}).text
    assert User.objects.get().role == "administrator"


def test_a_key_is_shown_once_and_kept_as_a_digest():
    client = logged_in("administrator")
    secret = client.post("/keys/", {"name": "portal", "rate": 10}).context["secret"]
    assert secret not in client.get("/keys/").text + str(list(ApiKey.objects.values()))
    client.post(f"/keys/{ApiKey.objects.get().pk}/revoke/")
    assert ApiKey.objects.get().revoked_at


def test_settings_are_checked():
    assert "not a range" in veritas("settings", "sector_table=Trade: 47-45", status=1).err
    veritas("settings", "sector_table=Trade: 45-47; Farms: 01", "price_levels=2020: 100; 2021: 150")
    policy = Policy.current()
    assert policy.sector_table == {"Trade": ["45-47"], "Farms": ["01"]}
    assert policy.price_levels == {"2020": 100, "2021": 150}


def test_a_share_needs_its_per_cent_sign_and_a_bare_name_only_shows_its_value():
    assert "such as 5%" in veritas("settings", "random_share=0.1", status=1).err
    veritas("settings", "random_share=10%", "sme_threshold=2,000")
    assert veritas("settings", "random_share", "sme_threshold").out.split() == [
        "random_share=10%",
        "sme_threshold=2000.00",
    ]
