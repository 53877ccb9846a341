"""One page of a long, sortable list. Its filters, order and page are all in the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest

PAGE_ROWS = 25


@dataclass(frozen=True)
class Listing:
    page: Page[Any]
    rows: list[Any]
    sort: str

    @property
    def count(self) -> int:
        return self.page.paginator.count


def listing(
    request: HttpRequest,
    queryset: QuerySet[Any],
    sorts: Mapping[str, str],
    default: str,
    rows: int = PAGE_ROWS,
) -> Listing:
    """`sorts` maps each name allowed in `?sort=` to its field. A leading minus reverses it."""
    sort = request.GET.get("sort", "")
    sort = sort if sort.removeprefix("-") in sorts else default
    page = Paginator(queryset.order_by("pk"), rows).get_page(request.GET.get("page"))
    start, end, count = max(page.start_index() - 1, 0), page.end_index(), page.paginator.count
    # The database walks past every skipped row, so a late page is counted from the other end,
    # and only the ids are walked.
    from_the_end = start > count - end
    descending = sort.startswith("-") != from_the_end
    keys = [F(sorts[sort.removeprefix("-")]), F("pk")]
    ids = queryset.order_by(*(key.desc() if descending else key.asc() for key in keys)).values_list(
        "pk", flat=True
    )
    wanted = list(ids[count - end : count - start])[::-1] if from_the_end else list(ids[start:end])
    whole_rows = queryset.model._default_manager.all()
    whole_rows.query.select_related = queryset.query.select_related
    found = whole_rows.in_bulk(wanted)
    return Listing(page, [found[pk] for pk in wanted if pk in found], sort)
