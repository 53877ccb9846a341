"""Logging in and out, and the health check."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import views as auth
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _

from apps.core.access import EVERYONE, NO_LOGIN, Request, allow
from apps.core.forms import LoginForm
from apps.core.models import Policy, Role
from apps.core.navigation import HOME


class PasswordView(auth.PasswordChangeView):
    template_name = "core/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("Your password is changed."))
        return super().form_valid(form)


login = allow(NO_LOGIN)(
    auth.LoginView.as_view(template_name="core/login.html", authentication_form=LoginForm)
)
logout = allow(*EVERYONE)(auth.LogoutView.as_view())
password = allow(*EVERYONE)(PasswordView.as_view())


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
