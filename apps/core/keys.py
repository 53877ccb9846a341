"""Makes and revokes API keys."""

import hashlib
import secrets

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core import events
from apps.core.models import ApiKey, User


def digest_of(secret: str) -> str:
    """A key is 256 random bits, so a quick hash protects it as well as a slow one would."""
    return hashlib.sha256(secret.encode()).hexdigest()


class KeyForm(forms.ModelForm):
    scores = forms.BooleanField(
        label=_("Answer with the scores too"),
        required=False,
        help_text=_(
            "Otherwise it gets the receipt and the action only. Whoever sees scores can try "
            "figures until they look harmless."
        ),
    )
    field_order = ["name", "scores"]

    class Meta:
        model = ApiKey
        fields = ["name", "test", "rate"]

    def issue(self, by: User | None) -> str:
        """Store the key, and return its secret, which nothing can show again."""
        secret = f"vk_{secrets.token_hex(32)}"
        self.instance.prefix, self.instance.digest = secret[:9], digest_of(secret)
        self.instance.limited = not self.cleaned_data["scores"]
        events.record(by, "add key", self.save())
        return secret


def revoke(key: ApiKey, by: User | None) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        events.record(by, "revoke key", key)
