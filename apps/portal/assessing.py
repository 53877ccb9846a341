"""Scores filings before they are stored, so that the transaction that stores them stays short."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from secrets import token_hex

import numpy as np

from apps.core.columns import arrays_of_rows
from apps.core.models import Policy
from apps.portal.firms import Firm, Row
from apps.portal.terms import Terms
from apps.register import model_inputs, reader
from apps.register.outcomes import Spans
from apps.scoring import reasons
from apps.scoring.models import Screening
from apps.scoring.sheet_rows import score_columns
from veritas_ml.records import Register
from veritas_ml.sectors import is_covered
from veritas_ml.timeline import current_rows


@dataclass
class Filed:
    """A version that some filing of the request has, whether it is new or was stored before."""

    firm: Firm
    declaration: Row
    is_new: bool
    receipt: str = field(default_factory=lambda: token_hex(12))
    score: Row = field(default_factory=dict)  # the fields of a Score
    is_scored: bool = False
    action: str = ""
    reasons: list[str] = field(default_factory=list)

    @property
    def is_current(self) -> bool:
        return self.firm.in_order(self.declaration["fiscal_year"])[-1] is self.declaration


def _action(score: Row, policy: Policy) -> str:
    if score["above_threshold"] >= policy.review_cut_off:
        return Screening.Action.REVIEW.value
    cut_off = policy.nudge_cut_off
    nudged = score["flagged"] if cut_off is None else score["chance"] >= cut_off
    return (Screening.Action.NUDGE if nudged else Screening.Action.ACCEPT).value


def _was_covered(firm: Firm, policy: Policy) -> bool:
    """A trader that files as a bank would escape scoring, so an officer must look."""
    return bool(
        firm.is_known
        and firm.stored
        and is_covered(firm.stored["activity_code"], policy.uncovered_codes)
    )


def _register(filed: Iterable[Filed], policy: Policy) -> Register:
    """The filed years, the years before them, and their firms' audits."""
    years = {
        (own.firm.id, year): own.firm
        for own in filed
        for year in (own.declaration["fiscal_year"] - 1, own.declaration["fiscal_year"])
        if year in own.firm.years
    }
    versions = [row for key in sorted(years) for row in years[key].in_order(key[1])]
    firms = {key[0]: years[key] for key in sorted(years)}.values()
    audits = arrays_of_rows([row for firm in firms for row in firm.audits], reader.AUDIT_COLUMNS)
    audits["replaced"] = Spans.of(audits).replaced_on()
    return model_inputs.register_of(
        arrays_of_rows(versions, reader.DECLARATION_COLUMNS), audits, policy
    )


def assess(filed: dict[int, Filed], terms: Terms, *, explained: bool) -> None:
    """Give each version, listed by its id, its score and action."""
    register, models = _register(filed.values(), terms.policy), terms.models
    ids = register.declarations.id.tolist()
    rows = current_rows(register, np.array([at for at, own in enumerate(ids) if own in filed]))
    columns = score_columns(models, rows, register.audits, terms.policy)
    explanations = reasons.explain(models, rows, brief=True) if explained else []
    for at, values in enumerate(zip(*(own.tolist() for own in columns.values()), strict=True)):
        score = dict(zip(columns, values, strict=True))
        own = filed[score["declaration_id"]]
        own.score, own.is_scored = score, score["chance"] >= 0
        if own.is_scored:
            own.action = _action(score, terms.policy)
            own.reasons = reasons.sentences(explanations[at]) if explained else []
        elif not rows.covered[at] and _was_covered(own.firm, terms.policy):
            own.action = Screening.Action.REVIEW.value
