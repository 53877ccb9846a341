"""Writes the details that an import, a filing or a withdrawal gives taxpayers."""

from collections.abc import Iterable, Mapping

from django.db.models import Exists, OuterRef

from apps.core import prepared
from apps.core.models import Office
from apps.register.details import Details
from apps.register.models import Batch, Taxpayer


def office_ids(names: Iterable[str]) -> dict[str, int | None]:
    """Each name's office, whatever its case. Unknown offices are created."""
    ids: dict[str, int | None] = {"": None}
    wanted = sorted(set(names) - {""})
    offices = Office.by_name() if wanted else {}
    for name in wanted:
        if name.casefold() not in offices:
            created = Office.objects.get_or_create(name=name, defaults={"from_data": True})
            offices[name.casefold()] = created[0]
        ids[name] = offices[name.casefold()].pk
    return ids


def as_fields(details: Details, offices: Mapping[str, int | None]) -> dict[str, object]:
    """The fields of a Taxpayer."""
    fields: dict[str, object] = details._asdict()
    del fields["office"]
    return fields | {"office_id": offices[details.office]}


def change_details(changes: Mapping[int, tuple[Details | None, Details]]) -> None:
    """Each taxpayer's id leads to its details before and after. Only what differs is written.

    A taxpayer with no details before was hidden, and may hold anything, so all is written.
    """
    offices = office_ids(details.office for pair in changes.values() for details in pair if details)
    updates = {}
    for pk, (before, after) in changes.items():
        held = as_fields(before, offices) if before else {}
        fields = as_fields(after, offices)
        if differing := dict(pair for pair in fields.items() if pair not in held.items()):
            updates[pk] = differing
    prepared.update(Taxpayer, updates)


def remove_unused_offices() -> None:
    """Remove the offices that only data named, and that nothing points to any longer."""
    hidden = Taxpayer.objects.filter(batch__state=Batch.State.WITHDRAWN)
    hidden.exclude(office=None).update(office=None)
    unused = Office.objects.filter(from_data=True)
    for relation in Office._meta.related_objects:
        pointing = relation.field.model._default_manager.filter(office=OuterRef("pk"))
        unused = unused.exclude(Exists(pointing))
    unused.delete()
