"""What an analyst should know before withdrawing an import."""

import pyarrow.compute as pc

from apps.register import journal
from apps.register.models import Batch

MOST_COMPARED = 20


def imports_with_the_same_rows(batch: Batch) -> list[tuple[Batch, int]]:
    """The newest other imports that hold some of its rows, and how many. Those rows will stay."""
    ours = journal.read(batch)
    others = Batch.objects.filter(state=Batch.State.PUBLISHED, kind=batch.kind).exclude(pk=batch.pk)
    found = []
    for other in others.defer("summary")[:MOST_COMPARED] if len(ours) else ():
        theirs = journal.read(other)
        if not len(theirs):
            continue
        if batch.kind == "declarations":
            shared = pc.sum(pc.is_in(ours["figures"], theirs["figures"].drop_null())).as_py()
        else:
            names = [name for name in ours.column_names if name != "source"]
            rows = (
                set(zip(*t.select(names).to_pydict().values(), strict=True)) for t in (ours, theirs)
            )
            shared = len(next(rows) & next(rows))
        if shared:
            found.append((other, shared))
    return found


def later_imports_without_a_full_journal(batch: Batch) -> list[Batch]:
    """Release 0.1.1 did not keep the rows that an import found unchanged."""
    later = Batch.objects.filter(state=Batch.State.PUBLISHED, kind=batch.kind, pk__gt=batch.pk)
    return list(later.filter(summary__unchanged_not_kept__gt=0).defer("summary"))
