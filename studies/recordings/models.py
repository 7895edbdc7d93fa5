from typing import BinaryIO, cast

from django.db import models
from django.db.models.functions import Coalesce

from pataka.fields import EncryptedBinaryField
from studies.access.models import Study
from studies.participants.models import Visit

RETAKE = "retake requested"  # as `Recording.excluded`, it frees the slot for another take


class Recording(models.Model):
    """One take, or the stretch from `start_s` to `end_s` of a longer file."""

    class Status(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        UNUSABLE = "unusable"

    visit = models.ForeignKey(Visit, models.CASCADE, related_name="recordings")
    task = models.CharField(max_length=200, blank=True)
    slot = models.PositiveSmallIntegerField(default=0, help_text="Which of the task's prompts.")
    prompt = models.TextField(blank=True, help_text="What the participant was shown.")
    name = models.CharField(max_length=1000, help_text="The file's name where it came from.")
    audio = models.FileField(max_length=200)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    start_s = models.FloatField("start (s)", default=0.0)
    end_s = models.FloatField("end (s)", null=True, blank=True)
    device = models.CharField(max_length=200, blank=True)
    capture = models.JSONField(default=dict, blank=True, help_text="As the browser reported it.")
    captured = models.BooleanField(default=False, help_text="Recorded on the study's own pages.")
    faults = models.JSONField(default=list, blank=True, help_text="Found as the take arrived.")
    covariates = models.JSONField(default=dict, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    problem = models.TextField(blank=True)
    excluded = models.CharField(max_length=200, blank=True, help_text="Why analyses leave it out.")
    reviewed_at = models.DateTimeField(null=True, blank=True)
    duration_s = models.FloatField("duration (s)", null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                *("visit", "task", "slot", "sha256", "start_s", Coalesce("end_s", -1.0)),
                name="one_take_once",
            ),
            models.UniqueConstraint(
                fields=["visit", "task", "slot"],
                condition=models.Q(captured=True) & ~models.Q(excluded=RETAKE),
                name="one_take_per_slot",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def open(self) -> BinaryIO:
        """The original file, decrypted as it is read."""
        return cast(BinaryIO, self.audio.open("rb"))


class Chunk(models.Model):
    """A piece of a take that is still arriving."""

    visit = models.ForeignKey(Visit, models.CASCADE, related_name="chunks")
    task = models.CharField(max_length=200)
    slot = models.PositiveSmallIntegerField()
    sha256 = models.CharField("SHA-256 of the whole take", max_length=64)
    offset = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    data = EncryptedBinaryField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["visit", "task", "slot", "offset"], name="one_chunk_per_offset"
            )
        ]

    def __str__(self) -> str:
        return f"{self.task} of {self.visit}, from byte {self.offset}"


class InputRow(models.Model):
    """One version of one input of a recording. Earlier versions stay, for the models of them."""

    stamp = models.TextField(help_text="The version of what computed it.")

    class Meta:
        abstract = True


class LandmarkRow(InputRow):
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="landmark_rows")
    count = models.PositiveIntegerField(default=0)
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["recording", "stamp"], name="one_row_per_detector")
        ]

    def __str__(self) -> str:
        return f"Landmarks of {self.recording}"


class FeatureRow(InputRow):
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="feature_rows")
    set = models.CharField(max_length=50)
    values = models.JSONField(help_text="Name to number, with null where it is undefined.")
    gaps = models.TextField(blank=True, help_text="Why values are undefined.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["recording", "set", "stamp"], name="one_row_per_set_version"
            )
        ]

    def __str__(self) -> str:
        return f"{self.set} of {self.recording}"


class ArrayRow(InputRow):
    """Names the cache file of a recording's frames or embedding."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="array_rows")
    set = models.CharField(max_length=50)
    file = models.CharField(max_length=200)
    count = models.PositiveIntegerField(help_text="The length of its first axis.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["recording", "set", "stamp"], name="one_array_per_set_version"
            )
        ]

    def __str__(self) -> str:
        return f"{self.set} of {self.recording}"


class ImportedSet(models.Model):
    """A feature set that a lab computed with its own tools. Its values are `FeatureRow`s."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imported_sets")
    name = models.CharField(max_length=40)
    columns = models.JSONField(default=list)
    imported_at = models.DateTimeField("imported", auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_imported_set_name")
        ]

    def __str__(self) -> str:
        return self.name
