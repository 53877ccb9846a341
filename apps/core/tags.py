"""Template filters and tags that every page has."""

import json
from typing import Any

from django import template
from django.utils.html import format_html

from apps.core import money
from apps.core.charts import Figure
from apps.core.guard import TOKEN_FIELD
from apps.core.listing import Listing
from apps.core.models import Policy
from apps.core.years import written_years

register = template.Library()
UNKNOWN = "–"
TONES = {
    "green": ("approved", "done", "closed", "published", "active"),
    "blue": ("submitted", "running", "opened", "assigned", "candidate", "officer"),
    "red": ("failed", "errored", "returned", "locked"),
    "purple": ("random",),
}


@register.filter
def estimate(amount: float | None) -> str:
    return UNKNOWN if amount in (None, "") else money.grouped(amount or 0)


register.filter(money.compact)


@register.filter
def exact(minor: int | None, policy: Policy) -> str:
    return UNKNOWN if minor is None else policy.currency.written(minor)


@register.filter
def number(count: int | None) -> str:
    return UNKNOWN if count in (None, "") else f"{count:,.0f}"


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    """A chance is never shown as certain unless it is."""
    if share is None or share == "":
        return UNKNOWN
    shown, step = f"{share:.{decimals}%}", 10.0 ** -(decimals + 2)
    if 0 < share < step / 2:
        return f"<{step:.{decimals}%}"
    return f">{1 - step:.{decimals}%}" if 1 - step / 2 <= share < 1 else shown


register.filter("years", written_years)


@register.simple_tag(takes_context=True)
def guard(context: Any, token: str = "") -> str:
    """The hidden fields of a form that changes something. `token` is that of another view."""
    return format_html(
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="{}" value="{}">',
        context["csrf_token"],
        TOKEN_FIELD,
        token or context["request"].guard.new_token(),
    )


@register.simple_tag(takes_context=True)
def currency(context: Any) -> str:
    """The currency's code, to follow an amount or a heading."""
    code = context["policy"].currency_code
    return format_html(' <span class="currency">{}</span>', code) if code else ""


@register.simple_tag
def badge(state: str, label: object) -> str:
    tone = next((tone for tone, states in TONES.items() if state in states), "grey")
    return format_html('<span class="badge tone-{}">{}</span>', tone, label)


@register.simple_tag
def chart(figure: Figure, label: str) -> str:
    return format_html(
        '<figure class="chart" data-figure="{}" aria-label="{}"></figure>',
        json.dumps(figure),
        label,
    )


@register.inclusion_tag("parts/sort.html", takes_context=True)
def sortable(
    context: Any, rows: Listing, name: str, label: str, numeric: bool = False
) -> dict[str, Any]:
    """A column heading that sorts. Figures sort largest first."""
    order = {name: "ascending", f"-{name}": "descending"}.get(rows.sort)
    descending = order == "ascending" if order else numeric
    query = context["request"].GET.copy()
    query["sort"] = "-" * descending + name
    query.pop("page", None)
    return {"label": label, "order": order, "numeric": numeric, "query": query.urlencode()}
