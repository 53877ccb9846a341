"""Ties audits to the cases that they came from, and keeps each case's state in step with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Q
from django.utils.translation import gettext as _

from apps.core import events, prepared
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.core.models import User
from apps.core.years import written_years
from apps.planning.models import Case, CaseAudit, CaseSet, Plan
from apps.register import audits
from apps.register.models import Audit, Change
from apps.register.outcomes import AuditHistory, Entry, OutcomeRow


def _followed() -> CaseSet:
    """A carried case was approved once, so its audit may open before its new plan is approved."""
    cases = Case.objects.listed().exclude(state__in=[Case.State.DROPPED, Case.State.CARRIED])
    return cases.filter(Q(plan__state=Plan.State.APPROVED) | Q(carried_from__isnull=False))


def _came_from(audit: Audit, case: Case, linked: Sequence[Audit]) -> bool:
    """For an audit from a file: whether it covers years of the case that have no audit yet."""
    years = set(case.years).difference(*(other.years for other in linked))
    plan = case.plan.carried_from or case.plan
    planned = min(plan.period.start, (plan.decided_at or plan.created_at).date())
    if years.isdisjoint(audit.years) or (audit.closed_on and audit.closed_on < planned):
        return False
    closings = [other.closed_on for other in linked if other.closed_on]
    began = audit.opened_on or audit.closed_on
    return case.state != Case.State.CLOSED or not (closings and began) or began <= max(closings)


def _is_taken(case: Case) -> bool:
    """Whether another plan holds the firm or, having displaced this case, has audited it."""
    taken = Q(reserved=True)
    if case.state == Case.State.DISPLACED:
        taken |= Q(state=Case.State.CLOSED, plan__gt=case.plan_id)
    return Case.objects.filter(taken, taxpayer=case.taxpayer_id).exists()


def _follow(case: Case, linked: Sequence[Audit]) -> None:
    if linked and all(audit.closed_on for audit in linked):
        state: str = Case.State.CLOSED
    elif not case.reserved and _is_taken(case):
        state = Case.State.DISPLACED
    else:
        state = Case.State.OPENED if linked else case.waiting_state
    if state != case.state:
        Case.objects.filter(pk=case.pk).update(state=state, reserved=state in Case.LIVE)
    for audit in linked:
        if not audit.source or (audit.segment, audit.office_id) != (
            case.plan.segment,
            case.office_id,
        ):
            Audit.objects.filter(pk=audit.pk).update(
                source=audit.source or case.source, segment=case.plan.segment, office=case.office_id
            )


def follow_audits(taxpayers: Iterable[int]) -> None:
    """Call it after writing these taxpayers' audits, in the same transaction."""
    for block in prepared.in_blocks(taxpayers):
        cases = _followed().filter(taxpayer__in=block)
        by_case, unlinked = defaultdict(list), defaultdict(list)
        for audit in Audit.objects.filter(taxpayer__in=cases.values("taxpayer")).select_related(
            "link"
        ):
            if hasattr(audit, "link"):
                by_case[audit.link.case_id].append(audit)
            else:
                unlinked[audit.taxpayer_id].append(audit)
        # The newest plan comes first, both for an audit and for the firm's reservation.
        for case in cases.select_related("plan__carried_from").order_by("-plan"):
            for audit in list(unlinked[case.taxpayer_id]):
                if _came_from(audit, case, by_case[case.pk]):
                    CaseAudit.objects.create(case=case, audit=audit)
                    by_case[case.pk].append(audit)
                    unlinked[case.taxpayer_id].remove(audit)
            _follow(case, by_case[case.pk])


def take_back_displaced() -> None:
    """Call it after freeing firms: a case that had to give way to another plan is live again."""
    displaced = Case.objects.filter(state=Case.State.DISPLACED)
    follow_audits(set(displaced.values_list("taxpayer", flat=True)))


@holding(Lock.DESKS)
def record_audit(case: Case, audit: Audit | None, rows: Sequence[OutcomeRow], user: User) -> None:
    """Revise the case's audit whole or, given none, begin one."""
    taxpayer = case.taxpayer_id
    before, after = audits.histories_of([taxpayer]), audits.histories_of([taxpayer])
    if audit:
        history = next(each for each in after[taxpayer] if each.id == audit.pk)
    else:
        after[taxpayer].append(history := AuditHistory())
    history.revise_whole(rows, Entry(audits.next_moment(), recorded_by_id=user.pk))
    audits.save(before, after)
    assert history.id
    CaseAudit.objects.get_or_create(case=case, audit_id=history.id)
    follow_audits([taxpayer])
    Change.note([taxpayer])
    years = written_years([year for row in rows for year in row.years])
    action = "record outcome" if rows[0].closed_on else "open audit"
    events.record(user, action, case.taxpayer.tin, years)


@holding(Lock.DESKS)
def take_back_audit(audit: Audit, reason: str, user: User) -> None:
    """Remove an audit that was typed in by mistake. Its case waits to be opened again."""
    if audit.outcomes.exclude(batch=None).exists():
        raise Refusal(_("This audit came in a file. An analyst can withdraw that import."))
    taxpayer = audit.taxpayer_id
    before = audits.histories_of([taxpayer])
    audits.save(before, {taxpayer: [each for each in before[taxpayer] if each.id != audit.pk]})
    follow_audits([taxpayer])
    Change.note([taxpayer])
    events.record(user, "take back audit", audit.taxpayer.tin, reason)
