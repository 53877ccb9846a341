"""Stores as links what release 0.1.1 worked out each time from dates, notes and the event log."""

from collections import defaultdict
from datetime import date
from typing import Any

from django.db import migrations
from django.db.models import F

LIVE = ("planned", "assigned", "opened")


def _users(apps: Any) -> dict[str, int]:
    return dict(apps.get_model("core", "User").objects.values_list("username", "pk"))


def _events(apps: Any, *actions: str) -> Any:
    return apps.get_model("core", "Event").objects.filter(action__in=actions).order_by("pk")


def link_plans(apps: Any, schema_editor: Any) -> None:
    Plan, Contribution = (
        apps.get_model("planning", "Plan"),
        apps.get_model("planning", "Contribution"),
    )
    Plan.objects.update(drafted_at=F("created_at"))
    plans, users = {f"plan {plan.pk}": plan for plan in Plan.objects.all()}, _users(apps)
    for plan in plans.values():
        if earlier := plan.counts.pop("carried_from", None):
            plan.carried_from_id, plan.counts["only_carried"] = earlier, True
            plan.save()
    worked = _events(apps, "draft", "add case", "remove case", "submit").values_list(
        "subject", "actor"
    )
    Contribution.objects.bulk_create(
        Contribution(plan=plans[subject], user_id=users[actor])
        for subject, actor in sorted(set(worked))
        if subject in plans and actor in users
    )


def end_decisions(apps: Any, schema_editor: Any) -> None:
    """Say how each decision that no longer stands came to its end."""
    users = _users(apps)
    ended = apps.get_model("planning", "Decision").objects.filter(standing=False)
    for decision in ended.select_related("taxpayer"):
        taxpayer = decision.taxpayer
        following = taxpayer.decisions.filter(pk__gt=decision.pk).order_by("pk").first()
        withdrawals = _events(apps, "withdraw decision").filter(
            subject=taxpayer.tin, at__gte=decision.made_at
        )
        approved = taxpayer.cases.exclude(rank=None).filter(
            plan__state="approved", plan__decided_at__gte=decision.made_at
        )
        endings = [
            *(
                ("withdrawn", event.at, users.get(event.actor), event.detail)
                for event in withdrawals
            ),
            *(
                ("listed", case.plan.decided_at, case.plan.decided_by_id, "")
                for case in approved.order_by("plan")
            ),
        ]
        if following:
            endings = [ending for ending in endings if ending[1] <= following.made_at]
            endings.append(("replaced", following.made_at, following.made_by_id, ""))
        if endings:
            decision.ending, decision.ended_at, decision.ended_by_id, decision.ended_because = (
                endings[0]
            )
            decision.save()


def describe_cases(apps: Any, schema_editor: Any) -> None:
    """One `note` held why a case was referred, added or dropped. Each now has its place."""
    Case = apps.get_model("planning", "Case")
    reasons_for_adding = {}
    for event in _events(apps, "add case"):
        tin, _colon, reason = event.detail.partition(": ")
        reasons_for_adding[event.subject, tin] = reason
    offices = dict(apps.get_model("core", "Office").objects.values_list("name", "pk"))
    officers_cases: dict[int, Any] = {}
    cases = list(Case.objects.select_related("taxpayer").order_by("plan", "pk"))
    for case in cases:
        if case.office_name:  # an office that is not found by that name has been renamed
            case.office_id = offices.get(case.office_name, case.taxpayer.office_id)
        # That release kept only a case's total, so its years get equal shares.
        case.expected_by_year = [case.expected / len(case.years)] * len(case.years)
        if case.state == "dropped":
            case.dropped_because, case.note = case.note, ""
        if case.source != "officer":
            continue
        officers_cases[case.pk] = case
        if (
            reason := reasons_for_adding.get((f"plan {case.plan_id}", case.taxpayer.tin))
        ) is not None:
            case.added, case.note = True, reason
        elif earlier := officers_cases.get(case.carried_from_id):
            case.added, case.note, case.referral = earlier.added, earlier.note, earlier.referral
        else:
            referrals = case.taxpayer.decisions.filter(
                kind="referral", made_at__lte=case.plan.created_at
            )
            case.referral = referrals.order_by("pk").last()
            case.note = case.note or (case.referral.reason if case.referral else "")
    fields = ["office", "expected_by_year", "dropped_because", "note", "added", "referral"]
    Case.objects.bulk_update(cases, fields, batch_size=200)


def _came_from(outcome: Any, case: Any) -> bool:
    """A file's outcome must not have closed before the case was planned. A form named its case."""
    if not any(outcome.first_year <= year <= outcome.last_year for year in case.years):
        return False
    if outcome.batch_id is None:
        return bool(outcome.recorded_at >= case.plan.decided_at)
    year, quarter = map(int, case.plan.quarter.split("Q"))
    planned = min(date(year, 3 * quarter - 2, 1), case.plan.decided_at.date())
    return outcome.closed_on is None or outcome.closed_on >= planned


def link_audits(apps: Any, schema_editor: Any) -> None:
    Case, CaseAudit = apps.get_model("planning", "Case"), apps.get_model("planning", "CaseAudit")
    followed = (
        Case.objects.exclude(rank=None)
        .exclude(state__in=["dropped", "carried"])
        .filter(plan__state="approved")
    )
    in_force = apps.get_model("register", "Outcome").objects.filter(
        replaced_at=None, taxpayer__in=followed.values("taxpayer")
    )
    outcomes, linked = defaultdict(list), set[int]()
    for outcome in in_force.select_related("audit"):
        outcomes[outcome.taxpayer_id].append(outcome)
    # The newest plan comes first, both for an audit and for the firm's reservation.
    for case in followed.select_related("plan").order_by("-plan"):
        audits = {
            each.audit for each in outcomes[case.taxpayer_id] if _came_from(each, case)
        } - linked
        linked |= audits
        for audit in audits:
            CaseAudit.objects.create(case=case, audit=audit)
            audit.source, audit.segment = audit.source or case.source, case.plan.segment
            audit.office_id = case.office_id or audit.office_id
            audit.save()
        if audits and all(audit.closed_on for audit in audits):
            state = "closed"
        elif (
            not case.reserved
            and Case.objects.filter(taxpayer=case.taxpayer_id, reserved=True).exists()
        ):
            state = "displaced"
        else:
            state = "opened" if audits else "assigned" if case.assignee_id else "planned"
        if (state, state in LIVE) != (case.state, case.reserved):
            Case.objects.filter(pk=case.pk).update(state=state, reserved=state in LIVE)


def reserve_carried_cases(apps: Any, schema_editor: Any) -> None:
    """Those that another plan has taken meanwhile show as changes on their draft."""
    Case = apps.get_model("planning", "Case")
    carried = Case.objects.exclude(carried_from=None).filter(state__in=LIVE, reserved=False)
    for pk, taxpayer in carried.order_by("-plan").values_list("pk", "taxpayer"):
        if not Case.objects.filter(taxpayer=taxpayer, reserved=True).exists():
            Case.objects.filter(pk=pk).update(reserved=True)


class Migration(migrations.Migration):
    dependencies = [("planning", "0002_add_links")]

    # Only restore goes backwards, and on an empty database.
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (link_plans, end_decisions, describe_cases, link_audits, reserve_carried_cases)
    ]
