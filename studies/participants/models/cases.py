from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from analysis.errors import Refused
from pataka.fields import EncryptedTextField
from studies.access.models import Study
from studies.participants.models.people import Participant, Response
from studies.protocols.models import Protocol


class Case(models.Model):
    """A report of self-harm in a monitored study, which someone must follow up."""

    class Outcome(models.TextChoices):
        NO_FURTHER_ACTION = "no_further_action", "Reached: no further action needed"
        REFERRED = "referred", "Reached: referred to care"
        EMERGENCY = "emergency", "Emergency services involved"
        UNREACHABLE = "unreachable", "Could not be reached"
        OTHER = "other", "Other"

    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    response = models.OneToOneField(Response, models.RESTRICT, related_name="case")
    protocol = models.ForeignKey(Protocol, models.RESTRICT, help_text="Holds the safety plan.")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    opened_at = models.DateTimeField("opened", default=timezone.now)
    deadline = models.DateTimeField()
    escalated_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)

    class Meta:
        verbose_name = "safety case"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(closed_at=None) | ~models.Q(outcome=""),
                name="closed_with_an_outcome",
            )
        ]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def participant(self) -> Participant:
        return self.response.visit.participant

    @property
    def state(self) -> list[int | None]:
        """What someone must have seen before they take, hand over or close the case."""
        return [self.owner_id, self.log.count(), self.response.self_harm_answer]

    @property
    def last_opened_at(self) -> datetime:
        """When it was opened or, if a higher answer opened it again, when that happened."""
        return self.deadline - timedelta(hours=self.protocol.definition.safety.deadline_hours)

    @property
    def overdue(self) -> bool:
        return not self.closed_at and self.deadline <= timezone.now()


class CaseEntry(models.Model):
    """A line of a case's log. It is never changed: a correction is another line."""

    class Kind(models.TextChoices):
        REACHED = "reached", "Reached them"
        TRIED = "tried", "Tried to reach them"
        NOTE = "note"
        REASSIGNED = "reassigned"
        ESCALATED = "escalated"
        CLOSED = "closed"

    case = models.ForeignKey(Case, models.CASCADE, related_name="log")
    kind = models.CharField(max_length=10, choices=Kind)
    text = EncryptedTextField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    written_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} in {self.case}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise Refused("A case's log cannot change. Add another entry.")
        super().save(*args, **kwargs)
