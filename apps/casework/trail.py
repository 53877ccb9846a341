"""A firm's page leads on to the next firm of the list last seen, or back to that list."""

from itertools import pairwise

from django.urls import reverse

from apps.core.access import Request


def remember(request: Request, listed: list[tuple[int, int]]) -> None:
    first_years = dict(reversed(listed))
    request.session["queue"] = [[firm, first_years[firm]] for firm in dict(listed)]
    request.session["queue_url"] = request.get_full_path()


def next_firm(request: Request, pk: int) -> str | None:
    queue = request.session.get("queue", [])
    for (firm, _year), (following, year) in pairwise(queue):
        if firm == pk:
            return f"{reverse('firm', args=[following])}?year={year}"
    return None


def last_list(request: Request) -> str:
    return str(request.session.get("queue_url", reverse("flagged")))
