from dataclasses import dataclass
from typing import Any

from django.db import models

from analysis.errors import Refused
from studies.access.models import Study

DEFINITION_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Task:
    """One thing to say into the microphone."""

    name: str
    title: str
    instructions: str
    prompt: str
    longest_s: int


class Frozen(models.Model):
    """A numbered version that never changes, so that old records keep their meaning."""

    study = models.ForeignKey(Study, models.CASCADE)
    number = models.PositiveIntegerField("version")
    published_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        get_latest_by = "number"
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_%(class)s_per_number")
        ]

    def __str__(self) -> str:
        return f"Version {self.number}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise Refused(f"{self} is published and cannot change. Publish a new version.")
        super().save(*args, **kwargs)


class Protocol(Frozen):
    definition = models.JSONField()

    @property
    def tasks(self) -> list[Task]:
        return [Task(**task) for task in self.definition["tasks"]]

    @property
    def questionnaires(self) -> list[str]:
        return self.definition["questionnaires"]

    @property
    def crisis_resources(self) -> str:
        return self.definition["crisis_resources"]


class ConsentText(Frozen):
    text = models.TextField()
