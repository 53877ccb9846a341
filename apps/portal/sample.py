"""What a test key is told. It is made up, so it says nothing of the register or the models."""

from apps.portal.firms import Row
from apps.scoring.models import Screening

LIMITED: Row = {"receipt": "test-" + "0" * 24, "action": Screening.Action.ACCEPT.value}
SCORES: Row = {
    "superseded": False,
    "segment": "SME",
    "sector": "Sales",
    "flagged": False,
    "p_noncompliant": 0.25,
    "p_above_threshold": 0.125,
    "expected_recovery": 1000.0,
    "dual_head_probability": 0.25,
    "revenue_at_risk": 1000.0,
    "model_set": 0,
    "anomaly_score": 0.5,
    "unfamiliar": False,
}
REASONS = ["This is a sample answer for a test key."]


def sample_answer(given: Row, *, limited: bool, explained: bool) -> Row:
    if limited:
        return dict(LIMITED)
    echoed = {name: given[name] for name in ("tin", "fiscal_year")}
    return LIMITED | echoed | SCORES | ({"reasons": REASONS} if explained else {})
