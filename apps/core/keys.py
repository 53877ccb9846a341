"""Makes and revokes API keys."""

import hashlib
import secrets

from django import forms
from django.utils import timezone

from apps.core import events
from apps.core.models import ApiKey, User


def digest_of(secret: str) -> str:
    """A key is 256 random bits, so a quick hash protects it as well as a slow one would."""
    return hashlib.sha256(secret.encode()).hexdigest()


class KeyForm(forms.ModelForm):
    class Meta:
        model = ApiKey
        fields = ["name", "limited", "test", "rate"]

    def issue(self, by: User | None) -> str:
        """Store the key, and return its secret, which nothing can show again."""
        secret = f"vk_{secrets.token_hex(32)}"
        self.instance.prefix, self.instance.digest = secret[:9], digest_of(secret)
        events.record(by, "add key", self.save())
        return secret


def revoke(key: ApiKey, by: User | None) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        events.record(by, "revoke key", key)
