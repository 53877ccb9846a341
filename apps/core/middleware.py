import time
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from apps.core.access import NO_LOGIN, roles_of
from apps.core.errors import Refusal
from apps.core.models import Policy, User

# Plotly writes its own styles; no script but our own files may run.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
NOTE_ACTIVITY_EVERY = 30  # seconds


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
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """A refusal returns a form's sender to their page, with the reason."""
        if not isinstance(error, Refusal):
            return None
        back = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(back, {request.get_host()}):
            messages.error(request, str(error))
            return redirect(back)
        return render(request, "refusal.html", {"reason": str(error)}, status=409)
