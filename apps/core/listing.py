"""One page of a long, sortable list. Its filters, order and page are all in the URL."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from veritas_ml.arrays import Array

PAGE_ROWS = 25


@dataclass(frozen=True)
class Listing:
    page: Page[Any]
    rows: list[Any]
    sort: str

    @property
    def count(self) -> int:
        return self.page.paginator.count


def _sort(request: HttpRequest, sorts: Collection[str], default: str) -> str:
    sort = request.GET.get("sort", "")
    return sort if sort.removeprefix("-") in sorts else default


def listing(
    request: HttpRequest,
    queryset: QuerySet[Any],
    sorts: Mapping[str, str],
    default: str,
    rows: int = PAGE_ROWS,
) -> Listing:
    """`sorts` maps each name allowed in `?sort=` to its field. A leading minus reverses it."""
    sort = _sort(request, sorts, default)
    sign = "-" * sort.startswith("-")
    ordered = queryset.order_by(sign + sorts[sort.removeprefix("-")], f"{sign}pk")
    page = Paginator(ordered, rows).get_page(request.GET.get("page"))
    return Listing(page, list(page), sort)


def listing_of_columns(
    request: HttpRequest,
    shown: Array,
    sorts: Mapping[str, Callable[[], Array]],
    default: str,
    fetch: Callable[[Array], list[Any]],
) -> Listing:
    """The same for columns in memory. `shown` masks them, and `fetch` gives a page's rows."""
    sort, positions = _sort(request, sorts, default), np.flatnonzero(shown)
    page = Paginator(range(len(positions)), PAGE_ROWS).get_page(request.GET.get("page"))
    if not len(positions):
        return Listing(page, [], sort)
    keys = sorts[sort.removeprefix("-")]()[positions] * (-1.0 if sort.startswith("-") else 1.0)
    first, last = page.start_index() - 1, page.end_index() - 1
    low, high = np.partition(keys, [first, last])[[first, last]]
    near = np.flatnonzero((low <= keys) & (keys <= high))
    near = near[np.argsort(keys[near], kind="stable")][first - np.sum(keys < low) :][:PAGE_ROWS]
    return Listing(page, fetch(positions[near]), sort)
