import json
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from studies.access.models import Study


class Document(models.TextField):
    """JSON kept as text. PostgreSQL's own type reorders keys and cannot hold NaN."""

    def from_db_value(self, value: str | None, *context: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def to_python(self, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    def value_to_string(self, obj: models.Model) -> str:
        return json.dumps(self.value_from_object(obj))


class Run(models.Model):
    """One system, evaluated on one study."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    system = models.CharField(max_length=50)
    split = models.CharField(max_length=50, default="cv")
    repeats = models.PositiveSmallIntegerField(default=1)
    seed = models.PositiveIntegerField(default=0)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    error = models.TextField(blank=True)
    plan: Any = Document(null=True, editable=False)
    fold_count = models.PositiveIntegerField(default=0, editable=False)
    result: Any = Document(null=True, editable=False)
    summary = models.CharField("result", max_length=100, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField("started", auto_now_add=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "experiment"

    def __str__(self) -> str:
        return f"{self.system}, run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("admin:experiments_run_change", args=[self.pk])

    @property
    def group(self) -> str:
        """Its jobs' group."""
        return f"run:{self.pk}"


class FoldRow(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="folds")
    index = models.PositiveIntegerField(help_text="Its place among the plan's folds.")
    outcome: Any = Document()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_row_per_fold")]

    def __str__(self) -> str:
        return f"Fold {self.index} of {self.run}"
