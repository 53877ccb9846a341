import time
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from apps.core import views
from apps.core.access import NO_LOGIN, roles_of
from apps.core.errors import Refusal
from apps.core.guard import is_guarded
from apps.core.models import Policy, User

# Plotly writes its own styles; no script but our own files may run.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
NOTE_ACTIVITY_EVERY = 30  # seconds
READING = ("GET", "HEAD")


class ResponseGuards(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "no-store")
        return response


def _to_login(request: HttpRequest) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(status=204, headers={"HX-Redirect": reverse("login")})
    return (
        redirect_to_login(request.get_full_path()) if request.method == "GET" else redirect("login")
    )


def _is_idle(request: HttpRequest) -> bool:
    now, limit = time.time(), 60 * Policy.current().idle_minutes
    quiet = now - request.session.get("active_at", now)
    if quiet > limit:
        return True
    # A page that polls a job by itself is no sign of a person.
    if "poll" not in request.GET and (
        quiet > NOTE_ACTIVITY_EVERY or "active_at" not in request.session
    ):
        request.session["active_at"] = now
    return False


class DenyByDefault(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_args: Any
    ) -> HttpResponse | None:
        roles = roles_of(view)
        if NO_LOGIN in roles:
            return None
        if not isinstance(request.user, User):
            return _to_login(request)
        if _is_idle(request):
            logout(request)
            messages.info(request, _("You were logged out after a time without activity."))
            return _to_login(request)
        if request.user.role not in roles:
            raise PermissionDenied
        # A view cannot take a form without guarding it. Logging out twice does no harm.
        if request.method not in READING and not is_guarded(view) and view is not views.logout:
            return HttpResponseNotAllowed(READING)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        return render(request, "refusal.html", {"reason": str(error)}, status=409)
