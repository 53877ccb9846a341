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
from apps.scoring import reasons
from apps.scoring.amendments import drops_figures, ranked_rows
from apps.scoring.models import Screening
from apps.scoring.sheet_rows import score_columns
from veritas_ml.records import Register
from veritas_ml.sectors import is_covered
from veritas_ml.timeline import current_rows

# A reason from these groups of features would tell a key of earlier audits, or of stored years.
NOT_FOR_KEYS = ("history", "change")


@dataclass
class Filed:
    """A version that some filing of the request has, whether it is new or was stored before."""

    firm: Firm
    given: Row
    declaration: Row
    is_new: bool
    receipt: str = field(default_factory=lambda: token_hex(12))
    score: Row = field(default_factory=dict)  # the fields of a Score
    is_scored: bool = False
    action: str = ""
    cause: str = ""  # of a review
    reasons: list[str] = field(default_factory=list)

    @property
    def is_current(self) -> bool:
        return self.firm.in_order(self.declaration["fiscal_year"])[-1] is self.declaration


def _action(score: Row, terms: Terms) -> str:
    policy = terms.policy
    if terms.models.segments[score["segment"]].reading.guessing:
        return Screening.Action.ACCEPT.value
    if score["above_threshold"] >= policy.review_cut_off:
        return Screening.Action.REVIEW.value
    cut_off = policy.nudge_cut_off
    nudged = score["flagged"] if cut_off is None else score["chance"] >= cut_off
    return (Screening.Action.NUDGE if nudged else Screening.Action.ACCEPT).value


def _cause_for_review(filed: Filed, register: Register, at: int, ranked: int, terms: Terms) -> str:
    """Why an officer must look, whatever the score. `ranked` is the id of the version scored."""
    versions, known = register.declarations, filed.firm.known
    was_covered = known and is_covered(known.activity_code, terms.policy.uncovered_codes)
    if was_covered and not versions.covered[at]:  # a trader that files as a bank
        return Screening.Cause.NOT_COVERED.value
    amends = at > 0 and (versions.firm[at - 1], versions.year[at - 1]) == (
        versions.firm[at],
        versions.year[at],
    )
    if not (amends and filed.is_new):
        return ""
    if drops_figures(versions, at - 1, at):
        return Screening.Cause.DROPS.value
    return Screening.Cause.LOWERS.value if ranked != versions.id[at] else ""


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
    return model_inputs.register_of(
        arrays_of_rows(versions, reader.DECLARATION_COLUMNS), audits, policy
    )


def assess(filed: dict[int, Filed], terms: Terms, *, explained: bool) -> None:
    """Give each version, listed by its id, its score and action."""
    register, models = _register(filed.values(), terms.policy), terms.models
    ids = register.declarations.id.tolist()
    chosen = np.array([at for at, pk in enumerate(ids) if pk in filed])
    rows = ranked_rows(register, models, chosen)
    columns = score_columns(models, rows, register.audits, terms.policy)
    scores = zip(*(column.tolist() for column in columns.values()), strict=True)
    for at, values in zip(chosen.tolist(), scores, strict=True):
        version, score = filed[ids[at]], dict(zip(columns, values, strict=True))
        version.score, version.is_scored = score, score["chance"] >= 0
        version.cause = _cause_for_review(version, register, at, score["declaration_id"], terms)
        if version.cause:
            version.action = Screening.Action.REVIEW.value
        elif version.is_scored:
            version.action = _action(score, terms)
            version.cause = Screening.Cause.SCORE.value * (
                version.action == Screening.Action.REVIEW
            )
    if explained:
        as_filed = current_rows(register, chosen)
        found = reasons.explain(models, as_filed, brief=True, without_groups=NOT_FOR_KEYS)
        for at, told in zip(chosen.tolist(), found, strict=True):
            filed[ids[at]].reasons = reasons.sentences(told) if filed[ids[at]].is_scored else []
