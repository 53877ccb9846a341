"""The menu. An entry shows to the roles that its view allows, so the two cannot disagree."""

from typing import Any

from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext_lazy as _

from apps.core.access import roles_of
from apps.core.models import Policy, Role, User

MENU = {
    "flagged": _("Declarations"),
    "my-cases": _("My cases"),
    "plans": _("Plans"),
    "dismissals": _("Dismissals"),
    "what-if": _("What if"),
    "results": _("Results"),
    "rules": _("Selection rules"),
    "data": _("Data"),
    "model-sets": _("Models"),
    "lab": _("Lab"),
    "factors": _("Factors"),
    "jobs": _("Jobs"),
    "users": _("Users"),
    "offices": _("Offices"),
    "keys": _("API keys"),
    "settings": _("Settings"),
    "events": _("Event log"),
}
HOME = {
    Role.CONTROLLER: "flagged",
    Role.HEAD: "plans",
    Role.DIRECTOR: "plans",
    Role.ANALYST: "data",
    Role.ADMINISTRATOR: "users",
}


def page_context(request: HttpRequest) -> dict[str, Any]:
    user, menu = getattr(request, "user", None), []
    if isinstance(user, User):
        for name, label in MENU.items():
            if user.role in roles_of(resolve(url := reverse(name)).func):
                menu.append({"url": url, "label": label, "current": request.path.startswith(url)})
    return {"menu": menu, "policy": Policy.current()}
