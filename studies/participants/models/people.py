from functools import cached_property
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from django.core.validators import validate_email
from django.db import models
from django.utils import timezone

from pataka.fields import EncryptedCharField
from studies.access.models import Study, new_token
from studies.protocols.models import ConsentText, Protocol, latest

if TYPE_CHECKING:
    from studies.protocols.questionnaires import Questionnaire


class Participant(models.Model):
    THEMSELVES = "(themselves)"  # no username can be this

    class Sex(models.TextChoices):
        FEMALE = "F"
        MALE = "M"

    class Split(models.TextChoices):
        TRAIN = "train"
        TEST = "test"

    class Status(models.TextChoices):
        INVITED = "invited"  # has a personal link, and has not used it
        STARTED = "started"  # has not consented yet
        INELIGIBLE = "ineligible"
        ENROLLED = "enrolled"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    code = models.CharField(max_length=200)
    sex = models.CharField(max_length=1, choices=Sex, blank=True)
    age = models.FloatField(null=True, blank=True, help_text="In years, at the first visit.")
    site = models.CharField(max_length=200, blank=True)
    split = models.CharField(max_length=5, choices=Split, blank=True)
    covariates = models.JSONField(default=dict, blank=True)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.ENROLLED)
    stage = models.CharField(
        max_length=10,
        choices=Protocol.Stage,
        default=Protocol.Stage.PUBLISHED,
        help_text="Only those who joined the published study are analysed.",
    )
    eligible = models.BooleanField(null=True, editable=False)
    language = models.CharField(max_length=12, blank=True)
    time_zone = models.CharField(max_length=64, blank=True, help_text="Empty until they give it.")
    contact_asked = models.BooleanField(default=False, editable=False)
    email = EncryptedCharField(blank=True, max_length=254, validators=[validate_email])
    phone = EncryptedCharField(max_length=50, blank=True)
    reminders = models.BooleanField(default=False, help_text="They asked for reminders by email.")
    prolific = models.JSONField(default=dict, blank=True, help_text="Prolific's ids.")
    created_at = models.DateTimeField(auto_now_add=True)
    enrolled_at = models.DateTimeField(null=True, blank=True)
    erasing = models.BooleanField(default=False, editable=False, db_index=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    withdrawn_by = models.CharField(
        max_length=150, blank=True, help_text="A username or THEMSELVES. Empty if unknown."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "code"], name="one_code_per_study")]

    def __str__(self) -> str:
        return self.code

    @cached_property
    def governing(self) -> Protocol | None:
        """The newest version at their stage. Its consent text and safety plan apply to them."""
        return latest(self.study, self.stage)

    @property
    def zone(self) -> ZoneInfo:
        """Their time zone, or UTC if they gave none or this machine does not know it."""
        try:
            return ZoneInfo(self.time_zone)
        except KeyError, ValueError, OSError:
            return ZoneInfo("UTC")


class Consent(models.Model):
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="consents")
    text = models.ForeignKey(ConsentText, models.RESTRICT)
    choices = models.JSONField(default=dict, help_text="Each optional choice: true or false.")
    language = models.CharField(max_length=12, blank=True)
    given_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "text"], name="one_consent_per_text")
        ]

    def __str__(self) -> str:
        return f"Consent of {self.participant}"


class ChoiceChange(models.Model):
    """A change to an optional consent choice, made after consenting."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="choice_changes")
    name = models.CharField(max_length=20)
    agreed = models.BooleanField()
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "name", "made_at"], name="one_choice_change_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"Choice of {self.participant} on {self.name}"


class Visit(models.Model):
    """One sitting. Labels and predictions belong to a visit."""

    FIRST = "1"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="visits")
    protocol = models.ForeignKey(Protocol, models.RESTRICT, null=True, blank=True)
    name = models.CharField(max_length=200, default=FIRST)
    order = models.PositiveIntegerField(default=0, help_text="Among this person's visits, from 0.")
    imported_order = models.PositiveIntegerField(
        null=True,
        blank=True,
        editable=False,
        help_text="The `visit_order` that a manifest gave it.",
    )
    date = models.DateField(
        null=True, blank=True, help_text="The day it took place, on the participant's calendar."
    )
    label = models.PositiveSmallIntegerField(null=True, blank=True, help_text="An imported class.")
    scores = models.JSONField(default=dict, blank=True)
    device = models.CharField(max_length=200, blank=True)
    browser = models.CharField(max_length=50, blank=True)
    covariates = models.JSONField(default=dict, blank=True)
    room = models.JSONField(default=dict, blank=True, help_text="What the microphone check found.")
    skipped = models.JSONField(default=list, blank=True, help_text="Takes, as [task, slot].")
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "name"], name="one_visit_per_name")
        ]

    def __str__(self) -> str:
        return f"{self.participant}, visit {self.name}"

    @property
    def state(self) -> str:
        """A word for staff on how far the visit has come."""
        now = timezone.now()
        if self.completed_at:
            return "completed"
        if not (self.opens_at and self.closes_at):
            return "imported"
        if self.closes_at <= now:
            return "unfinished" if self.started_at else "missed"
        if self.started_at:
            return "started"
        return "open" if self.opens_at <= now else "not open yet"


class Response(models.Model):
    """A visit's answers to one questionnaire. A skipped item has no entry."""

    visit = models.ForeignKey(Visit, models.CASCADE, related_name="responses")
    questionnaire = models.CharField(max_length=50)
    answers = models.JSONField(default=dict)
    answered_at = models.JSONField(
        default=dict,
        blank=True,
        help_text="When each item was last answered or skipped, in ms since 1970.",
    )
    imported = models.BooleanField(
        default=False, help_text="From a table, not from the study's own pages."
    )
    self_harm_at = models.DateTimeField(
        "self-harm reported",
        null=True,
        blank=True,
        help_text="When the self-harm item was first answered above 0. A later change keeps it.",
    )
    self_harm_answer = models.PositiveSmallIntegerField("highest answer to it", default=0)
    prorated = models.BooleanField(default=False, help_text="Its total covers skipped items.")
    submitted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["visit", "questionnaire"], name="one_response_each")
        ]

    def __str__(self) -> str:
        return f"{self.questionnaire} of {self.visit}"

    @property
    def instrument(self) -> Questionnaire | None:
        """The questionnaire as this visit asked it, or None for unscored questions."""
        from studies.protocols.questionnaires import QUESTIONNAIRES  # pydantic is slow to import

        asked = self.visit.protocol.definition.asked if self.visit.protocol else {}
        return (QUESTIONNAIRES | asked).get(self.questionnaire)


class RetakeRequest(models.Model):
    """Staff have asked for one take of a visit to be recorded again."""

    visit = models.ForeignKey(Visit, models.CASCADE, related_name="retakes")
    task = models.CharField(max_length=200)
    slot = models.PositiveIntegerField()
    reason = models.CharField(max_length=200, blank=True)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["visit", "task", "slot"], name="one_retake_per_take")
        ]

    def __str__(self) -> str:
        return f"Retake of {self.task} in {self.visit}"
