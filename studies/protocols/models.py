from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models

from analysis.errors import Refused
from studies.access.models import Study, new_token

if TYPE_CHECKING:
    from studies.protocols.definition import Definition


class Defined(models.Model):
    """A row that holds a protocol's definition."""

    document = models.JSONField(editable=False)

    class Meta:
        abstract = True

    @cached_property
    def definition(self) -> "Definition":
        from studies.protocols.definition import Definition  # pydantic is slow to import

        return Definition.model_validate(self.document)


class Frozen(models.Model):
    """A numbered version that never changes, so that old records keep their meaning."""

    study = models.ForeignKey(Study, models.CASCADE)
    number = models.PositiveIntegerField("version")
    published_at = models.DateTimeField("frozen", auto_now_add=True)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise Refused(f"{self} is frozen and cannot change. Publish a new version.")
        super().save(*args, **kwargs)


class ConsentText(Frozen):
    """All that a participant agrees to. Any change to it makes a new version."""

    text = models.TextField()
    choices = models.JSONField(default=dict, help_text="Optional choices: name to wording.")
    monitoring_hours = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="How soon staff follow up a report of self-harm, if at all.",
    )
    translations = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_consent_number")
        ]

    def __str__(self) -> str:
        return f"Consent version {self.number}"


class Protocol(Frozen, Defined):
    class Stage(models.TextChoices):
        PREVIEW = "preview"  # staff look at it; nothing is kept and nobody is alerted
        PILOT = "pilot"  # real people, whose data stays out of analyses
        PUBLISHED = "published"

    stage = models.CharField(max_length=10, choices=Stage, default=Stage.PUBLISHED)
    consent = models.ForeignKey(ConsentText, models.RESTRICT)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)

    class Meta:
        verbose_name = "protocol version"
        constraints = [
            models.UniqueConstraint(fields=["study", "stage", "number"], name="one_protocol_number")
        ]

    def __str__(self) -> str:
        return f"{self.stage.capitalize()} version {self.number}"


class Draft(Defined):
    """The protocol that staff are editing. Participants only ever see frozen versions."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="draft")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "protocol"

    def __str__(self) -> str:
        return f"Protocol of {self.study}"


class SafetyTeam(models.Model):
    """Who answers a report of self-harm. It is no part of a protocol, as people change."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="safety_team")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    escalate_to = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Safety team of {self.study}"


def latest(study: Study, stage: str = Protocol.Stage.PUBLISHED) -> Protocol | None:
    return study.protocol_set.filter(stage=stage).order_by("number").last()
