"""Logging in and out, and the health check."""

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.forms import PasswordChangeForm
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core import events
from apps.core.access import EVERYONE, NO_LOGIN, Request, allow
from apps.core.forms import LoginForm
from apps.core.guard import Guard, guarded
from apps.core.models import Policy, Role
from apps.core.navigation import HOME

login = allow(NO_LOGIN)(
    auth.LoginView.as_view(template_name="core/login.html", authentication_form=LoginForm)
)
logout = allow(*EVERYONE)(auth.LogoutView.as_view())


@allow(*EVERYONE)
@guarded()
def password(request: Request, guard: Guard) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if guard.accepts(form):
        with guard.saving():
            update_session_auth_hash(request, form.save())
            events.record(request.user, "change password", request.user.username)
            return guard.done(_("Your password is changed."), "home")
    return render(request, "core/password.html", {"form": form})


@allow(*EVERYONE)
def home(request: Request) -> HttpResponse:
    return redirect(HOME[Role(request.user.role)])


@allow(NO_LOGIN)
def healthz(request: HttpRequest) -> HttpResponse:
    """A filing needs the database, and neither the broker nor a model."""
    try:
        Policy.objects.exists()
    except (DatabaseError, InterfaceError):
        connection.close()
        return JsonResponse({"status": "the database is not available"}, status=503)
    return JsonResponse({"status": "ok"})


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = _("This form has expired. Go back, reload the page, and send it again.")
    return render(request, "refusal.html", {"reason": text}, status=403)
