from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models

from analysis.errors import Refused
from studies.access.models import Study, new_token
from studies.protocols.scales import Scale

if TYPE_CHECKING:
    from studies.protocols.definition import Definition


class HasDefinition(models.Model):
    """A row that holds a protocol's definition."""

    document = models.JSONField(editable=False)

    class Meta:
        abstract = True

    @cached_property
    def definition(self) -> Definition:
        from studies.protocols.definition import Definition  # pydantic is slow to import

        return Definition.load(self.document)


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


class Protocol(Frozen, HasDefinition):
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


class Draft(HasDefinition):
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


class StudyScale(models.Model):
    """A study's own scale: one that staff rate, or a total of one of its own questionnaires."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="scales")
    name = models.CharField(max_length=100, help_text="Its key in a visit's scores.")
    title = models.CharField(max_length=600)
    lowest = models.IntegerField(default=0)
    highest = models.IntegerField()
    bands = models.JSONField(default=list, blank=True, help_text="Pairs of lowest total and name.")
    remission = models.IntegerField(null=True, blank=True)
    questionnaire = models.CharField(max_length=40, blank=True, help_text="Empty if staff rate it.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_scale_per_name")]

    def __str__(self) -> str:
        return self.title

    @property
    def scale(self) -> Scale:
        return Scale(self.title, self.highest, dict(self.bands), self.lowest, self.remission)

    @staticmethod
    def columns(scale: Scale) -> dict[str, Any]:
        """The field values that store a scale."""
        return asdict(scale) | {"bands": sorted(map(list, scale.bands.items()))}


class ProlificWave(models.Model):
    """A study on Prolific that stands for one visit. Staff add these without publishing."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves")
    prolific_id = models.CharField("STUDY_ID", max_length=100)
    visit = models.CharField(max_length=200, help_text="The visit's name in the protocol.")
    completion_code = models.CharField(max_length=40)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "prolific_id"], name="one_wave_per_id")
        ]

    def __str__(self) -> str:
        return f"Prolific wave for visit {self.visit}"


def latest(study: Study, stage: str = Protocol.Stage.PUBLISHED) -> Protocol | None:
    """The study's newest version at a stage."""
    return study.protocol_set.filter(stage=stage).order_by("number").last()
