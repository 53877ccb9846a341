"""The job that withdraws an import. Its rows and its journal are kept, out of sight."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import events, fetching, prepared
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.intake.details import remove_unused_offices
from apps.intake.models import Source
from apps.intake.storing import Mark
from apps.intake.withdrawal import declarations, outcomes
from apps.intake.withdrawal.preview import imports_with_the_same_rows
from apps.intake.withdrawal.statements import Journals, other_journals
from apps.jobs.run import Run
from apps.planning.models import Case, Plan
from apps.planning.progress import follow_audits
from apps.register import audits, journal
from apps.register.models import Audit, Batch, Change, Edition, Outcome, Taxpayer
from apps.scoring.models import Score, Sheet


def _taxpayers_of(rows: QuerySet[Any]) -> set[int]:
    return set(fetching.read(rows.distinct(), taxpayer_id=pa.int64())["taxpayer_id"].to_pylist())


def changed_by(batch: Batch) -> set[int]:
    """The taxpayers for which the import counts. Of the others, it only repeated what was known."""
    if batch.kind == "outcomes":
        return _taxpayers_of(batch.outcomes.all())
    named = journal.read(batch)
    if "figures" in named.column_names:
        named = named.filter(named["figures"].is_null())
    return {*named["taxpayer_id"].to_pylist(), *_taxpayers_of(batch.declarations.all())}


def _is_needed() -> Q:
    """Whether an approved plan, an audit, a receipt or an officer's word rests on a taxpayer."""
    approved = Case.objects.listed().filter(plan__state=Plan.State.APPROVED)
    needed = Q(Exists(approved.filter(taxpayer=OuterRef("pk"))))
    for name in ("audits", "screenings", "decisions", "notes"):
        model: Any = Taxpayer._meta.get_field(name).related_model
        needed |= Q(Exists(model.objects.filter(taxpayer=OuterRef("pk"))))
    return needed


def _keep_or_hide(batch: Batch, taxpayers: Collection[int], spoken_of: Collection[int]) -> None:
    """A taxpayer stays if another import names it, or if something else needs it."""
    for block in prepared.in_blocks(spoken_of):
        Taxpayer.objects.filter(pk__in=block, batch=batch).update(batch=None)
    for block in prepared.in_blocks(set(taxpayers) - set(spoken_of)):
        silent = Taxpayer.objects.filter(pk__in=block)
        silent.filter(_is_needed()).update(batch=None)
        silent.exclude(_is_needed()).update(batch=batch, first_details=None)


def _named_in(journals: Journals) -> set[int]:
    return {pk for _batch, rows in journals for pk in rows["taxpayer_id"].unique().to_pylist()}


def _place_audits_again(batch: Batch, taxpayers: Collection[int], spoken_of: set[int]) -> None:
    """Audits that files brought later may have taken their segment and office from this import."""
    earlier_or_typed = Outcome.objects.filter(
        Q(batch=None) | Q(recorded_at__lt=batch.published_at), audit=OuterRef("pk")
    )
    later = Audit.objects.exclude(Exists(earlier_or_typed)).filter(link=None)
    for block in prepared.in_blocks(taxpayers):
        audits.place(later.filter(taxpayer__in=block))
        # The next import of the firm's declarations places these.
        later.filter(taxpayer__in=set(block) - spoken_of).update(segment="")


def _mark_withdrawn(batch: Batch, *, misled_models: bool) -> None:
    Batch.objects.filter(pk=batch.pk).update(
        state=Batch.State.WITHDRAWN, withdrawn_at=timezone.now(), misled_models=misled_models
    )


def _undo_outcomes(batch: Batch, taxpayers: set[int], journals: Journals) -> None:
    before = dict(audits.histories_of(taxpayers))
    after = outcomes.replayed(before, journals)
    in_force = (
        {
            (pk, row)
            for pk, listed in histories.items()
            for audit in listed
            for row in audit.in_force
        }
        for histories in (before, after)
    )
    _mark_withdrawn(batch, misled_models=next(in_force) != next(in_force))
    follow_audits(audits.save(before, after))


def withdraw(run: Run, batch: int) -> None:
    withdrawn = Batch.objects.filter(pk=batch, state=Batch.State.PUBLISHED).first()
    if withdrawn is None:
        raise Refusal(_("There is no loaded import %d.") % batch)
    run.progress(0.05, _("Reading the other imports"))
    began, taxpayers, of_outcomes = Mark.now(), changed_by(withdrawn), withdrawn.kind == "outcomes"
    journals = other_journals(withdrawn, taxpayers, "declarations", "taxpayers")
    outcome_journals = other_journals(withdrawn, taxpayers, "outcomes") if of_outcomes else []
    run.progress(0.3, _("Working out what they would have stored"))
    undoings = {} if of_outcomes else declarations.plan(withdrawn, list(taxpayers), journals)
    holders = imports_with_the_same_rows(withdrawn)
    run.result["kept"] = ", ".join(f"import {other.pk}" for other, _rows in holders)
    if Sheet.objects.live().exists():
        run.then("score")
    with holding(Lock.DESKS, Lock.REGISTER), run.publishing():
        if of_outcomes:
            _undo_outcomes(withdrawn, taxpayers, outcome_journals)
        else:
            filed_since = taxpayers & set(began.taxpayers_since())
            undoings |= declarations.plan(withdrawn, list(filed_since), journals)
            declarations.apply(undoings)
            lost = withdrawn.declarations.filter(taxpayer__in=Audit.objects.values("taxpayer"))
            _mark_withdrawn(withdrawn, misled_models=lost.exists())
            Score.objects.live().filter(
                declaration__in=withdrawn.declarations.values("pk")
            ).delete()
            _place_audits_again(withdrawn, taxpayers, set(undoings))
        _keep_or_hide(withdrawn, taxpayers, _named_in(journals) | set(undoings))
        remove_unused_offices()
        Edition.advance()
        Change.objects.create()  # scores have gone, which only a new sheet shows everywhere
        sources = Source.objects.filter(pulls__batch=withdrawn).exclude(every_hours=0)
        run.result["paused"] = list(sources.values_list("name", flat=True))
        sources.update(paused=True)
        events.record(run.user, "withdraw import", f"import {batch}", withdrawn.name)
