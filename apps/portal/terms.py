"""The key, policy and model that a request is served under. One query shows if any has changed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db.models import Subquery

from apps.core.errors import Refusal
from apps.core.keys import digest_of
from apps.core.models import ApiKey, Policy
from apps.core.prepared import Lookup
from apps.scoring.loading import open_models
from apps.scoring.models import Sheet
from veritas_ml.model_set import ModelSet

_LIVE = Sheet.objects.live()
_TERMS = Lookup(
    ApiKey.objects.filter(revoked_at=None).annotate(
        revision=Subquery(Policy.objects.values("revision")[:1]),
        sheet=Subquery(_LIVE.values("pk")[:1]),
        model_set=Subquery(_LIVE.values("model_set")[:1]),
        checksum=Subquery(_LIVE.values("model_set__checksum")[:1]),
    ),
    "digest",
    ("revision", "sheet", "model_set", "checksum"),
)


@dataclass(frozen=True)
class Terms:
    key: ApiKey
    policy: Policy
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


@lru_cache(maxsize=256)
def _terms(digest: str, revision: int, **live: Any) -> Terms:
    return Terms(ApiKey.objects.get(digest=digest), Policy.current(), **live)


def terms_of(secret: str) -> Terms | None:
    found = _TERMS([digest_of(secret)])
    return _terms(**found[0]) if found else None
