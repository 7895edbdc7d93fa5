import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

PREFIX = "pataka_"  # so that a scanner for leaked secrets can know one


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Token(models.Model):
    """Lets a program act as a member of staff. Only the hash of its 256 random bits is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    password_digest = models.CharField(max_length=64, help_text="A new password ends the token.")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: Any, name: str, days: int) -> tuple[Token, str]:
        """A new token and its secret, which cannot be had again."""
        secret = PREFIX + secrets.token_urlsafe(32)
        token = cls.objects.create(
            user=user,
            name=name,
            digest=_digest(secret),
            password_digest=_digest(user.password),
            expires_at=timezone.now() + timedelta(days=days),
        )
        return token, secret

    @classmethod
    def presented(cls, secret: str) -> Token | None:
        """The working token with this secret. Its use is noted to the minute, to spare writes."""
        rows, now = cls.objects.filter(digest=_digest(secret)), timezone.now()
        token = rows.select_related("user").first()
        if token is None or not token.works:
            return None
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            rows.update(used_at=now)
        return token

    @property
    def works(self) -> bool:
        return (
            self.user.is_active
            and self.user.is_staff
            and self.expires_at > timezone.now()
            and self.password_digest == _digest(self.user.password)
        )
