"""Why a declaration scored as it did, in an officer's words. Computed only when asked for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from apps.core.models import Policy
from apps.core.money import compact
from apps.register import model_inputs, reader
from apps.scoring.amendments import ranked_rows
from veritas_ml.arrays import Array
from veritas_ml.features import Feature
from veritas_ml.model_set import ModelSet, SegmentModel
from veritas_ml.records import firm_year
from veritas_ml.timeline import Rows

NOTICEABLE = 0.02  # in log odds or log amount: a change of 2%
BRIEF = {"chance": 3, "amount": 1}


@dataclass(frozen=True)
class Reason:
    about: str  # chance or amount
    feature: str
    effect: float  # its Shapley value
    text: str

    @property
    def raises(self) -> bool:
        return self.effect > 0

    @property
    def factor(self) -> float:
        return float(np.exp(self.effect))


def figure(value: float, unit: str) -> str:
    if unit == "money":
        return compact(value)
    if unit == "percent":
        return (
            f"{value:,.0%}"
            if abs(value) >= 0.1 or not value
            else f"{value:.{1 if abs(value) >= 0.001 else 2}%}"
        )
    if unit == "points":
        return _("%(change)+.1f points") % {"change": 100 * value}
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _sentence(feature: Feature, own: float, peers: float, activity: str, sector: str) -> str:
    if feature.group == "activity":
        return (
            _("Its activity is %(code)s") % {"code": activity}
            if activity
            else _("It has no activity code")
        )
    if feature.group == "sector":
        return _("Its sector is %(sector)s") % {"sector": sector}
    label = {"label": _(feature.label)}
    if feature.group == "history" and (np.isnan(own) or (feature.unit == "number" and not own)):
        return _("It has no earlier audit")
    if np.isnan(own):
        if feature.group == "change":
            return _("There are no prior-year figures to compare")
        return _("%(label)s: not known") % label
    figures = label | {"own": figure(own, feature.unit), "peers": figure(peers, feature.unit)}
    if np.isnan(peers) or feature.group == "history":
        return _("%(label)s: %(own)s") % figures
    if feature.unit == "money":
        return _("%(label)s: %(own)s, where the segment’s median is %(peers)s") % figures
    return _("%(label)s: %(own)s, where similar firms report %(peers)s") % figures


def _explain_segment(
    model: SegmentModel,
    rows: Rows,
    most: dict[str, int],
    without_groups: tuple[str, ...],
    *,
    raising_only: bool,
) -> list[list[Reason]]:
    space = model.space
    matrix, features = space.matrix(rows), list(space.features.values())
    money = np.array([feature.unit == "money" for feature in features])
    to_own_year = np.where(money, space.index.level(rows.year)[:, None], 1)
    # An amount moves the score by being large or small, which firms of the same size would hide.
    usual = np.where(money, model.peers.of_segment, model.peers.of(matrix, rows.sector))
    own, peers = matrix * to_own_year, usual * to_own_year
    sectors = np.flatnonzero(space.in_group("sector"))
    reasons: list[list[Reason]] = [[] for _row in range(len(rows))]
    for about, values in zip(("chance", "amount"), model.explain(matrix, rows.sector), strict=True):
        effects = values[:, :-1]
        if len(sectors):
            effects[:, sectors[0]], effects[:, sectors[1:]] = effects[:, sectors].sum(axis=1), 0
        # Size is one of two accounts under another name, so its effect is told as that account's.
        size, assets, turnover = (
            space.position[name] for name in ("size", "total_assets", "turnover")
        )
        account = np.where(matrix[:, size] == matrix[:, assets], assets, turnover)
        effects[np.arange(len(rows)), account] += effects[:, size]
        effects[:, size] = 0
        effects[:, space.in_group(*without_groups)] = 0
        strength = effects if raising_only else np.abs(effects)
        for row, order in enumerate(
            np.argsort(-strength, axis=1, kind="stable")[:, : 2 * most[about]].tolist()
        ):
            said: dict[str, Reason] = {}
            for at in order:
                if strength[row, at] < NOTICEABLE or len(said) == most[about]:
                    break
                text = _sentence(
                    features[at], own[row, at], peers[row, at], rows.activity[row], rows.sector[row]
                )
                earlier = said.get(text)
                effect = float(effects[row, at]) + (earlier.effect if earlier else 0)
                said[text] = Reason(about, space.names[at].partition("=")[0], effect, text)
            reasons[row] += said.values()
    return reasons


def explain(
    models: ModelSet, rows: Rows, *, brief: bool = False, without_groups: tuple[str, ...] = ()
) -> list[list[Reason]]:
    """Each row's strongest reasons. `brief` keeps a few, and only those that raise its score.

    Features of `without_groups`, such as "history", are left out before the strongest are picked.
    """
    reasons: list[list[Reason]] = [[] for _row in range(len(rows))]
    for model, own in models.covering(rows):
        most = BRIEF if brief else dict.fromkeys(BRIEF, 6)
        for position, found in zip(
            own,
            _explain_segment(model, rows.take(own), most, without_groups, raising_only=brief),
            strict=True,
        ):
            reasons[position] = found
    return reasons


def sentences(reasons: Iterable[Reason]) -> list[str]:
    said = dict.fromkeys(f"{reason.text}." for reason in reasons)
    return list(said) or [_("No figure stands out.")]


def rows_of(firms: Array, years: Array, policy: Policy, models: ModelSet) -> Rows:
    """These taxpayers' years as they were scored, in the order asked."""
    register = model_inputs.read_register(policy, **reader.of_firms(firms.tolist()))
    rows = ranked_rows(register, models)
    return rows.take(np.searchsorted(rows.key, firm_year(firms, years)).clip(max=len(rows) - 1))
