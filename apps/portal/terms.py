"""The key, policy and model that a request is served under. One query shows if any has changed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from django.db.models import Subquery

from apps.core.errors import Refusal
from apps.core.keys import digest_of
from apps.core.models import ApiKey, Policy
from apps.core.prepared import Lookup
from apps.register.indicators import known_names
from apps.register.models import Edition, FiledIndicator
from apps.scoring.loading import open_models
from apps.scoring.models import Sheet
from veritas_ml.model_set import ModelSet

# With the other columns, the second limit keeps an export narrow enough to be imported again.
MOST_FILED_INDICATORS, MOST_INDICATORS = 100, 950
_LIVE = Sheet.objects.live()
_TERMS = Lookup(
    ApiKey.objects.filter(revoked_at=None).annotate(
        revision=Subquery(Policy.objects.values("revision")[:1]),
        edition=Subquery(Edition.objects.values("number")[:1]),
        sheet=Subquery(_LIVE.values("pk")[:1]),
        model_set=Subquery(_LIVE.values("model_set")[:1]),
        checksum=Subquery(_LIVE.values("model_set__checksum")[:1]),
    ),
    "digest",
    ("revision", "edition", "sheet", "model_set", "checksum"),
)


@dataclass(frozen=True)
class Terms:
    key: ApiKey
    policy: Policy
    edition: int
    sheet: int | None
    model_set: int | None
    checksum: str | None

    @property
    def models(self) -> ModelSet:
        """With no usable model, filings are still stored; they are scored once there is one."""
        if self.model_set and self.checksum:
            with suppress(Refusal):
                return open_models(self.model_set, self.checksum)
        return ModelSet({})

    @cached_property
    def indicators(self) -> frozenset[str]:
        """The names that the register knows."""
        return known_names()

    @cached_property
    def room_for_indicators(self) -> int:
        """How many more names filings may bring. Every name is a column in every scoring."""
        filed = FiledIndicator.objects.count()
        return min(MOST_FILED_INDICATORS - filed, MOST_INDICATORS - len(self.indicators))

    def renewed(self) -> "Terms":
        found = _TERMS([self.key.digest])
        return _terms(**found[0]) if found else self


@lru_cache(maxsize=256)
def _terms(digest: str, revision: int, **live: Any) -> Terms:
    return Terms(ApiKey.objects.get(digest=digest), Policy.current(), **live)


def terms_of(secret: str) -> Terms | None:
    found = _TERMS([digest_of(secret)])
    return _terms(**found[0]) if found else None
