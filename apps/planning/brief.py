"""What a head of department asks for. A plan and a what-if take the same brief."""

import hashlib
import hmac
from dataclasses import dataclass, field

from apps.core.models import Policy
from apps.planning.quarters import Quarter


@dataclass(frozen=True)
class Brief:
    """Whatever is None follows the director's defaults."""

    segment: str
    quarter: str
    capacity: float
    # By office id. It replaces `capacity`.
    office_capacity: dict[str, float] = field(default_factory=dict)
    unit: str = "cases"  # or hours
    years: list[int] = field(default_factory=list)  # empty: all that are eligible
    office: int | None = None
    strategy: str | None = None
    threshold: float | None = None
    random_share: float | None = None
    least: dict[str, int] = field(default_factory=dict)
    most: dict[str, int] = field(default_factory=dict)
    fill: bool = False

    @property
    def period(self) -> Quarter:
        return Quarter.parse(self.quarter)

    def secret_seed(self, policy: Policy) -> int:
        """One for each segment and quarter, so that drafting again does not draw again."""
        digest = hmac.digest(
            policy.draw_secret.encode(), f"{self.segment} {self.quarter}".encode(), hashlib.sha256
        )
        return int.from_bytes(digest[:8]) >> 1
