from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from apps.administration.forms import EventFilter, OfficeForm, UserForm
from apps.administration.settings_form import SettingsForm
from apps.core import events, keys, lockout
from apps.core.access import Request, allow
from apps.core.accounts import add_user, end_logins, new_password, reset_password
from apps.core.guard import Guard, guarded, token_for
from apps.core.listing import listing
from apps.core.models import ApiKey, Office, Policy, Role, User
from apps.planning.editing import take_cases_from
from apps.scoring.policy import change_policy

administrator = allow(Role.ADMINISTRATOR)


@administrator
def users(request: Request) -> HttpResponse:
    sorts = {"name": "username", "role": "role", "office": "office__name"}
    rows = listing(request, User.objects.select_related("office"), sorts, "name", rows=50)
    locked = lockout.locked_out(user.username for user in rows.rows)
    return render(request, "administration/users.html", {"rows": rows, "locked": locked})


def _show_once(request: Request, guard: Guard, title: str, secret: str, back: str) -> HttpResponse:
    """Reloading the page leads back to the list, and makes no second secret."""
    guard.done("", back)
    context = {"title": title, "secret": secret, "back": back}
    return render(request, "administration/secret.html", context)


def _warn_of_no_office(request: Request, user: User) -> None:
    if user.role == Role.CONTROLLER and not user.office:
        said = _("%s has no office, and so sees only taxpayers that have none.")
        messages.warning(request, said % user.username)


@administrator
@guarded()
def new_user(request: Request, guard: Guard) -> HttpResponse:
    form = UserForm(request.POST or None)
    if guard.accepts(form):
        given, password = dict(form.cleaned_data), new_password()
        with guard.saving():
            user = add_user(given.pop("username"), password=password, by=request.user, **given)
            _warn_of_no_office(request, user)
            return _show_once(
                request, guard, _("Password for %s") % user.username, password, "users"
            )
    return render(request, "administration/user.html", {"form": form})


def _version_of_user(request: Request, pk: int) -> object:
    """It has the other administrators too, or two could remove each other at once."""
    administrators = User.objects.filter(role=Role.ADMINISTRATOR, is_active=True)
    stored = UserForm(instance=get_object_or_404(User, pk=pk)).stored_values()
    return stored, list(administrators.values_list("pk", flat=True))


def _version_of_password(request: Request, pk: int) -> object:
    """Making a password ends the one before, which somebody may just have handed over."""
    return get_object_or_404(User, pk=pk).get_session_auth_hash()


def _user_page(request: Request, pk: int, form: UserForm) -> HttpResponse:
    context = {
        "form": form,
        "edited": form.instance,
        "token": token_for(_version_of_user(request, pk)),
        "password_token": token_for(_version_of_password(request, pk)),
    }
    return render(request, "administration/user.html", context)


@administrator
@guarded(_version_of_user)
def edit_user(request: Request, guard: Guard, pk: int) -> HttpResponse:
    form = UserForm(request.POST or None, instance=get_object_or_404(User, pk=pk))
    if not guard.accepts(form):
        return _user_page(request, pk, form)
    with guard.saving():
        user, changed = form.instance, form.changed_data
        user.save(update_fields=changed)
        if "is_active" in changed:
            end_logins(user)
        if {"role", "office", "is_active"}.intersection(changed) and (
            freed := take_cases_from(user)
        ):
            said = _("Cases of theirs that now wait for a head to assign them again: %d.")
            messages.warning(request, said % freed)
        _warn_of_no_office(request, user)
        changes = ", ".join(f"{name}: {form.cleaned_data[name]}" for name in changed)
        events.record(request.user, "change user", user.username, changes)
        return guard.done(
            _("%s is saved.") % user.username, "home" if user == request.user else "users"
        )


@administrator
@guarded(_version_of_password)
def new_user_password(request: Request, guard: Guard, pk: int) -> HttpResponse:
    user, password = get_object_or_404(User, pk=pk), new_password()
    if not guard.accepts():
        return _user_page(request, pk, UserForm(instance=user))
    with guard.saving():
        reset_password(user, password, request.user)
        return _show_once(request, guard, _("Password for %s") % user.username, password, "users")


def _version_of_office(request: Request, pk: int | None = None) -> object:
    return pk and get_object_or_404(Office, pk=pk).name


@administrator
@guarded(_version_of_office)
def offices(request: Request, guard: Guard, pk: int | None = None) -> HttpResponse:
    edited = get_object_or_404(Office, pk=pk) if pk else None
    form = OfficeForm(request.POST or None, instance=edited)
    if guard.accepts(form):
        with guard.saving():
            action = "rename office" if edited else "add office"
            events.record(request.user, action, form.save(), form.initial.get("name", ""))
            return guard.done(_("The office is saved."), "offices")
    context = {
        "form": form,
        "edited": edited,
        "offices": Office.objects.annotate(staff=Count("users")).order_by("name"),
    }
    return render(request, "administration/offices.html", context)


@administrator
@guarded()
def api_keys(request: Request, guard: Guard) -> HttpResponse:
    form = keys.KeyForm(request.POST or None)
    if guard.accepts(form):
        with guard.saving():
            secret = form.issue(request.user)
            return _show_once(request, guard, _("Key for %s") % form.instance.name, secret, "keys")
    return render(request, "administration/keys.html", {"form": form, "keys": ApiKey.objects.all()})


@administrator
@guarded(lambda request, pk: get_object_or_404(ApiKey, pk=pk).revoked_at)
def revoke_key(request: Request, guard: Guard, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=pk)
    if not guard.accepts():
        return render(request, "administration/revoke.html", {"key": key})
    with guard.saving():
        keys.revoke(key, request.user)
        return guard.done(_("The key is revoked."), "keys")


@administrator
@guarded(lambda request: SettingsForm(None, Policy.current()).stored_values())
def settings(request: Request, guard: Guard) -> HttpResponse:
    policy = Policy.current()
    form = SettingsForm(request.POST or None, policy)
    if guard.accepts(form):
        with guard.saving():
            change_policy(request.user, **policy.stored(form.cleaned_data))
            return guard.done(_("The settings are saved."), "settings")
    return render(request, "administration/settings.html", {"form": form})


@administrator
def event_log(request: Request) -> HttpResponse:
    form = EventFilter(request.GET)
    rows = listing(request, form.events(), {"time": "pk"}, "-time", rows=50)
    return render(request, "administration/events.html", {"form": form, "rows": rows})
