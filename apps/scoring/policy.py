"""Saves a change of policy, and has the register rescored if scores depend on it."""

from typing import Any

from django.db.models import F

from apps.core import events
from apps.core.errors import Refusal
from apps.core.locks import Lock, holding
from apps.core.models import Policy, User
from apps.core.money import Currency
from apps.register.models import Change, Declaration

RESCORING = {"sector_table", "uncovered_codes", "sme_threshold", "lt_threshold", "sme_cut_off"}


@holding(Lock.DESKS)
def change_policy(user: User | None, **values: Any) -> None:
    policy = Policy.current()
    changed = {name: value for name, value in values.items() if getattr(policy, name) != value}
    if not changed:
        return
    decimals = Currency(changed.get("currency_code", policy.currency_code)).decimals
    if decimals != policy.currency.decimals and Declaration.objects.exists():
        raise Refusal(
            f"That currency has {decimals} decimals, and the register's amounts are stored with "
            f"{policy.currency.decimals}. Set the currency before the first import."
        )
    Policy.objects.filter(pk=policy.pk).update(**changed, revision=F("revision") + 1)
    if changed.keys() & RESCORING:
        Change.objects.create()
    after = Policy.current()
    for name in changed:
        events.record(user, "change setting", name, f"{policy.shown(name)} to {after.shown(name)}")
