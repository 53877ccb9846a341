"""Every form that changes something carries the version of what it showed, and works once.

    @allow(Role.DIRECTOR)
    @guarded(version_of_the_rules)
    def rules(request, guard):
        form = RulesForm(request.POST or None)
        if guard.accepts(form):
            with guard.saving():
                form.save()
                return guard.done(_("The rules are saved."), "rules")
        return render(request, "rules.html", {"form": form})

The template puts `{% guard %}` inside the form. If the page was out of date, or the view raises a
Refusal, the view runs a second time and `accepts` says no. The page is then shown again with the
reason, and with all that was typed.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property, partial, wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, resolve_url
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import locks
from apps.core.errors import Refusal
from apps.core.models import SentForm

TOKEN_FIELD = "form_token"
PREVIEW_BUTTON = "preview"  # it shows the page again with the form's values, and saves nothing
REMEMBERED_FOR = timedelta(days=60)
Page = Callable[..., HttpResponseBase]


class _AlreadySent(Exception):
    """Its argument is the address that the form led to the first time."""


def _digest(version: object) -> str:
    return hashlib.sha256(repr(version).encode()).hexdigest()[:24]


def _new_token(digest: str) -> str:
    return f"{secrets.token_hex(16)}.{digest}"


class Guard:
    def __init__(self, request: HttpRequest, version: Callable[[], object]) -> None:
        self._request, self._version = request, version
        self._nonce, _dot, self._shown = request.POST.get(TOKEN_FIELD, "").partition(".")
        self.is_sending = request.method == "POST" and PREVIEW_BUTTON not in request.POST
        self.refusal = ""

    @cached_property
    def current(self) -> str:
        """The digest of the version, as it was before the view read anything."""
        return _digest(self._version())

    def new_token(self) -> str:
        return _new_token(self.current)

    def check(self) -> None:
        if sent := SentForm.objects.filter(nonce=_digest(self._nonce)).first():
            raise _AlreadySent(sent.location)
        self.current = _digest(self._version())
        if self._shown != self.current:
            raise Refusal(
                _(
                    "Nothing was saved, because this page was out of date. It now shows how "
                    "things stand. Check it, and send it again if that is still what you want."
                )
            )

    def accepts(self, form: forms.BaseForm | None = None) -> bool:
        """Whether the view should go on to save."""
        return self.is_sending and not self.refusal and (form is None or form.is_valid())

    @contextmanager
    def saving(self) -> Iterator[None]:
        """The transaction of the change. Do slow work before it, since others wait for it."""
        with locks.holding(locks.Lock.DESKS):
            self.check()
            yield

    def done(self, message: str, to: str, *arguments: object) -> HttpResponse:
        """Call this last inside `saving`. Sending the form again leads to the same address."""
        location = resolve_url(to, *arguments)
        SentForm.objects.filter(at__lt=timezone.now() - REMEMBERED_FOR).delete()
        SentForm.objects.create(nonce=_digest(self._nonce), location=location)
        if message:
            messages.success(self._request, message)
        return redirect(location)


def _shows_nothing(request: HttpRequest, **_arguments: Any) -> None:
    """A form that only adds something has no version to go out of date."""


def guarded(version: Callable[..., object] = _shows_nothing) -> Callable[[Page], Page]:
    """`version` takes the request and the URL's arguments, and returns what the form rests on.

    Its result is compared by `repr`, so it should be made of plain values in a fixed order.
    """

    def decorate(view: Page) -> Page:
        @wraps(view)
        def guarded_view(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            guard = Guard(request, partial(version, request, **arguments))
            request.guard = guard  # type: ignore[attr-defined]
            if not guard.is_sending:
                guard.current  # noqa: B018
                return view(request, guard, **arguments)
            try:
                guard.check()
                return view(request, guard, **arguments)
            except _AlreadySent as sent:
                messages.info(request, _("That was already done, so it was not done again."))
                return redirect(sent.args[0])
            except Refusal as refusal:
                guard.refusal = str(refusal)
            response = view(request, guard, **arguments)
            if isinstance(response, HttpResponseRedirect):
                messages.error(request, guard.refusal)
            else:
                response.status_code = 409
            return response

        guarded_view.is_guarded = True  # type: ignore[attr-defined]
        return guarded_view

    return decorate


def is_guarded(view: Page) -> bool:
    return hasattr(view, "is_guarded")


def token_for(version: object = None) -> str:
    """For a page that shows another view's form, given the version that that view works out."""
    return _new_token(_digest(version))
