"""Release 0.1.1 kept an Audit row for each outcome. Those rows become the Outcomes of one Audit.

Which rows are in force is decided by that release's rules, written out here, so that every
recovery and every score stays as it was. An audit whose grouping is a guess gets a `doubt`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import combinations, groupby
from operator import attrgetter
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

COPIED = (
    *("taxpayer_id", "batch_id", "first_year", "last_year", "opened_on", "closed_on", "recovery"),
    *("tax_before", "tax_after", "income_before", "income_after", "hours", "case_no", "source"),
)
ONE_FORM = timedelta(seconds=1)  # the rows of one form were logged within this time
Row = Any  # an Outcome that is not saved yet, with its old row's id as `old_id`


def _share_a_year(one: Row, other: Row) -> bool:
    return bool(one.first_year <= other.last_year and other.first_year <= one.last_year)


def _were_one_audit(one: Row, other: Row) -> bool:
    """The test of release 0.1.1, which only ever compared rows that share a year."""
    if not _share_a_year(one, other):
        return False
    if one.case_no and other.case_no:
        return bool(one.case_no == other.case_no)
    same_years = (one.first_year, one.last_year) == (other.first_year, other.last_year)
    return same_years or not (
        one.opened_on and other.opened_on and one.opened_on != other.opened_on
    )


def _replaces(new: Row, old: Row) -> bool:
    if not _were_one_audit(new, old):
        return False
    if old.closed_on is None:
        return bool(new.closed_on >= old.opened_on if new.closed_on else new.old_id > old.old_id)
    return bool(new.closed_on) and (new.closed_on, new.old_id) > (old.closed_on, old.old_id)


def _are_years_of_one_audit(one: Row, other: Row) -> bool:
    if one.case_no or other.case_no:
        return bool(one.case_no == other.case_no)
    if one.opened_on and other.opened_on:
        return bool(one.opened_on == other.opened_on)
    return bool(one.closed_on) and one.closed_on == other.closed_on


def _grouped(rows: list[Row]) -> list[list[Row]]:
    """One taxpayer's rows by audit. Two case numbers are one audit only if one was replaced."""
    group_of = {row.old_id: [row] for row in rows}

    def join(one: Row, other: Row) -> None:
        first, second = group_of[one.old_id], group_of[other.old_id]
        if first is not second:
            first += second
            group_of.update((row.old_id, first) for row in second)

    for one, other in combinations(rows, 2):
        numbers = {row.case_no for row in group_of[one.old_id] + group_of[other.old_id]} - {""}
        if len(numbers) < 2 and (
            _were_one_audit(one, other) or _are_years_of_one_audit(one, other)
        ):
            join(one, other)
    for row in rows:
        if all(each.replaced_on for each in group_of[row.old_id]):
            for other in rows:
                if _replaces(other, row):
                    join(row, other)
    groups = {id(group): group for group in group_of.values()}.values()
    return [sorted(group, key=attrgetter("old_id")) for group in groups]


def _date_entries(rows: list[Row], published: dict[int, Any], logged: Iterator[Any]) -> None:
    """Set when each row was recorded. The event log has a line for each row that was typed in."""
    form: list[Row] = []
    for row in rows:
        if row.batch_id:
            row.recorded_at = published[row.batch_id]
            continue
        row.recorded_at, row.recorded_by_id = next(logged, (timezone.now(), None))
        if form and (
            row.recorded_at - form[0].recorded_at > ONE_FORM
            or any(_share_a_year(row, other) or row.closed_on != other.closed_on for other in form)
        ):
            form = []
        form.append(row)
        row.recorded_at = form[0].recorded_at


def _doubt(audit: list[Row]) -> str:
    in_force = [row for row in audit if not row.replaced_on]
    if len({row.batch_id is None for row in in_force}) > 1:
        return "mixed"
    if in_force[0].batch_id is None:
        return "corrected" if len({row.recorded_at for row in in_force}) > 1 else ""
    dates = {(row.opened_on, row.closed_on) for row in in_force}
    is_sure = len(in_force) == 1 or (len(dates) == 1 and in_force[0].opened_on)
    return "" if is_sure or any(row.case_no for row in audit) else "dates"


def _summary(audit: list[Row]) -> dict[str, Any]:
    rows = [row for row in audit if not row.replaced_on]
    is_closed = all(row.closed_on for row in rows)
    hours = [row.hours for row in rows if row.hours is not None]
    return {
        "case_no": next((row.case_no for row in audit if row.case_no), ""),
        "source": next((row.source for row in reversed(audit) if row.source), ""),
        "years": sorted(
            {year for row in rows for year in range(row.first_year, row.last_year + 1)}
        ),
        "opened_on": min((row.opened_on for row in rows if row.opened_on), default=None),
        "closed_on": max(row.closed_on for row in rows) if is_closed else None,
        "recovery": sum(row.recovery or 0 for row in rows) if is_closed else None,
        "hours": round(sum(hours), 6) if hours else None,
        "doubt": _doubt(audit),
    }


def _audits_of(rows: list[Row]) -> Iterator[dict[str, Any]]:
    """Completes one taxpayer's rows, and gives their audits. Each keeps its first row's id."""
    for row in rows:
        if later := [other for other in rows if _replaces(other, row)]:
            row.replaced_on = min(other.closed_on or other.opened_on for other in later)
            row.replaced_at = max(row.recorded_at, min(other.recorded_at for other in later))
    for audit in _grouped(rows):
        yield {"id": audit[0].old_id, **_summary(audit)}
        # A form now revises an audit whole, so the typed rows in force become its last revision.
        typed = [row for row in audit if row.batch_id is None]
        for row in audit:
            row.audit_id = audit[0].old_id
            if row.batch_id is None and not row.replaced_on:
                row.recorded_at, row.recorded_by_id = (
                    typed[-1].recorded_at,
                    typed[-1].recorded_by_id,
                )


def _typed_in_log(apps: Any) -> dict[str, list[tuple[Any, int | None]]]:
    """By tax number, when each row was typed in, and by whom."""
    users = dict(apps.get_model("core", "User").objects.values_list("username", "pk"))
    events = apps.get_model("core", "Event").objects.filter(
        action__in=["open audit", "record outcome"]
    )
    log = defaultdict(list)
    for event in events.order_by("pk").iterator():
        log[event.subject].append((event.at, users.get(event.actor)))
    return log


def _place(apps: Any) -> None:
    """An audit gets the segment of the last year that it covers, and its taxpayer's office."""
    Audit = apps.get_model("register", "Audit")
    taxpayer = apps.get_model("register", "Taxpayer").objects.filter(pk=OuterRef("taxpayer"))
    declarations = (
        apps.get_model("register", "Declaration")
        .objects.exclude(batch__state__in=["loading", "withdrawn"])
        .filter(taxpayer=OuterRef("taxpayer"), fiscal_year__lte=OuterRef("last_year"))
        .order_by("-fiscal_year", "pk")
    )
    Audit.objects.update(
        segment=Coalesce(
            Subquery(declarations.values("segment")[:1]), Subquery(taxpayer.values("segment"))
        ),
        office=Subquery(taxpayer.values("office")),
    )


def group_audits(apps: Any, schema_editor: Any) -> None:
    Audit, Outcome = apps.get_model("register", "Audit"), apps.get_model("register", "Outcome")
    published = dict(apps.get_model("register", "Batch").objects.values_list("pk", "published_at"))
    old_rows = Audit.objects.exclude(batch__state__in=["loading", "withdrawn"]).order_by(
        "taxpayer", "pk"
    )
    log, outcomes, audits = _typed_in_log(apps), [], list[Any]()
    for tin, of_taxpayer in groupby(
        old_rows.values("pk", "taxpayer__tin", *COPIED), lambda row: row["taxpayer__tin"]
    ):
        rows = []
        for old in of_taxpayer:
            rows.append(Outcome(**{name: old[name] for name in COPIED}))
            rows[-1].old_id = old["pk"]
        _date_entries(rows, published, iter(log[tin]))
        audits += (
            Audit(
                **fields,
                taxpayer_id=rows[0].taxpayer_id,
                first_year=fields["years"][0],
                last_year=fields["years"][-1],
            )
            for fields in _audits_of(rows)
        )
        outcomes += rows
    # The rows of withdrawn imports stay in those imports' journals.
    with schema_editor.connection.cursor() as cursor:
        cursor.execute("DELETE FROM register_audit")
    Audit.objects.bulk_create(audits, batch_size=2_000)
    Outcome.objects.bulk_create(sorted(outcomes, key=attrgetter("old_id")), batch_size=2_000)
    _place(apps)
    if doubted := sum(bool(audit.doubt) for audit in audits):
        report = (
            f"{len(outcomes):,} outcome rows became {len(audits):,} audits. The grouping of "
            f"{doubted:,} was in doubt, and the Data page lists those."
        )
        apps.get_model("core", "Event").objects.create(
            actor="upgrade", action="group audits", detail=report
        )
        sys.stderr.write(report + "\n")


class Migration(migrations.Migration):
    dependencies = [("register", "0003_write_journals")]

    # Only restore goes backwards, and on an empty database.
    operations = [migrations.RunPython(group_audits, migrations.RunPython.noop)]
