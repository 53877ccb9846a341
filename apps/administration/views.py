from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.administration.forms import EventFilter, OfficeForm, UserForm
from apps.administration.settings_form import SettingsForm
from apps.core import events, keys
from apps.core.access import Request, allow
from apps.core.accounts import add_user, new_password, reset_password
from apps.core.listing import listing
from apps.core.models import ApiKey, Office, Policy, Role, User
from apps.scoring.policy import change_policy

administrator = allow(Role.ADMINISTRATOR)


@administrator
def users(request: Request) -> HttpResponse:
    sorts = {"name": "username", "role": "role", "office": "office__name"}
    rows = listing(request, User.objects.select_related("office"), sorts, "name", rows=50)
    return render(request, "administration/users.html", {"rows": rows})


def _show_password(request: Request, user: User, password: str) -> HttpResponse:
    context = {"title": _("Password for %s") % user.username, "secret": password, "back": "users"}
    return render(request, "administration/secret.html", context)


@administrator
def new_user(request: Request) -> HttpResponse:
    form = UserForm(request.POST or None)
    if form.is_valid():
        given, password = dict(form.cleaned_data), new_password()
        return _show_password(
            request,
            add_user(given.pop("username"), password=password, by=request.user, **given),
            password,
        )
    return render(request, "administration/user.html", {"form": form})


@administrator
def edit_user(request: Request, pk: int) -> HttpResponse:
    form = UserForm(request.POST or None, instance=get_object_or_404(User, pk=pk))
    if form.is_valid():
        user = form.save()
        changes = ", ".join(f"{name}: {form.cleaned_data[name]}" for name in form.changed_data)
        events.record(request.user, "change user", user.username, changes)
        messages.success(request, _("%s is saved.") % user.username)
        return redirect("home" if user == request.user else "users")
    return render(request, "administration/user.html", {"form": form, "edited": form.instance})


@administrator
@require_POST
def new_user_password(request: Request, pk: int) -> HttpResponse:
    user, password = get_object_or_404(User, pk=pk), new_password()
    reset_password(user, password, request.user)
    return _show_password(request, user, password)


@administrator
def offices(request: Request, pk: int | None = None) -> HttpResponse:
    edited = get_object_or_404(Office, pk=pk) if pk else None
    before = edited.name if edited else ""
    form = OfficeForm(request.POST or None, instance=edited)
    if form.is_valid():
        events.record(
            request.user, "rename office" if edited else "add office", form.save(), before
        )
        messages.success(request, _("The office is saved."))
        return redirect("offices")
    context = {
        "form": form,
        "edited": edited,
        "offices": Office.objects.annotate(staff=Count("users")).order_by("name"),
    }
    return render(request, "administration/offices.html", context)


@administrator
def api_keys(request: Request) -> HttpResponse:
    form = keys.KeyForm(request.POST or None)
    if form.is_valid():
        secret = form.issue(request.user)
        context = {"title": _("Key for %s") % form.instance.name, "secret": secret, "back": "keys"}
        return render(request, "administration/secret.html", context)
    return render(request, "administration/keys.html", {"form": form, "keys": ApiKey.objects.all()})


@administrator
def revoke_key(request: Request, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=pk)
    if request.method != "POST":
        return render(request, "administration/revoke.html", {"key": key})
    keys.revoke(key, request.user)
    messages.success(request, _("The key is revoked."))
    return redirect("keys")


@administrator
def settings(request: Request) -> HttpResponse:
    policy = Policy.current()
    form = SettingsForm(request.POST or None, policy)
    if form.is_valid():
        change_policy(request.user, **policy.stored(form.cleaned_data))
        messages.success(request, _("The settings are saved."))
        return redirect("settings")
    return render(request, "administration/settings.html", {"form": form})


@administrator
def event_log(request: Request) -> HttpResponse:
    form = EventFilter(request.GET)
    rows = listing(request, form.events(), {"time": "pk"}, "-time", rows=50)
    return render(request, "administration/events.html", {"form": form, "rows": rows})
