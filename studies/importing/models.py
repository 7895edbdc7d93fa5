from typing import Any

from django.conf import settings
from django.db import models

from pataka.fields import EncryptedTextField
from studies.access import audit
from studies.access.models import Study
from studies.experiments.corrections import CORRECTED, forget_scores
from studies.participants.models import Participant
from studies.work.models import BackgroundWork


def no_choices() -> dict[str, int]:
    return {"format": 1}


class Import(BackgroundWork):
    """Runs once as a dry run, whose result is the preview, and again when that is confirmed."""

    choices = models.JSONField(default=no_choices, help_text="A `choices.Choices`.")
    confirmed = models.BooleanField(default=False)
    rows_done = models.PositiveIntegerField(default=0)
    rows_total = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Import {self.pk}"

    def discard(self, reason: str = "") -> None:
        """Stop it or drop its preview, and delete what was uploaded."""
        previews = Import.objects.filter(pk=self.pk, status=self.Status.DONE, confirmed=False)
        previews.update(status=self.Status.CANCELLED, error=reason, result=None, summary="")
        self.end(self.Status.CANCELLED, error=reason, result=None)
        self.drop_uploads()

    def shorten_report(self, reason: str) -> None:
        """Keep only the counts of what was imported."""
        from studies.importing.report import Report  # pydantic is slow to import

        whole = Report.load(self.result)
        short = Report(layout=whole.layout, counts=whole.counts, notes=[reason], codes=[])
        Import.objects.filter(pk=self.pk).update(result=short.dump())

    def drop_uploads(self) -> None:
        for upload in self.uploads.all():
            upload.file.delete(save=False)
            upload.delete()


class Upload(models.Model):
    """A file as it was sent, kept encrypted until its import ends."""

    work = models.ForeignKey(Import, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    file = models.FileField(max_length=200)

    def __str__(self) -> str:
        return self.name


class Correction(models.Model):
    """A change to stored data, with its reason.

    The audit trail can never be erased, so the values and the reason are kept here, and go when
    their participant is erased.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="corrections")
    participant = models.ForeignKey(
        Participant, models.CASCADE, null=True, blank=True, related_name="corrections"
    )
    what = EncryptedTextField()
    reason = EncryptedTextField()
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Correction {self.pk}"

    @classmethod
    def record(
        cls, user: Any, study: Study, person: Participant | None, what: str, reason: str
    ) -> None:
        """Keep a correction, and note it in the audit trail, by which reports know of it."""
        row = study.corrections.create(participant=person, what=what, reason=reason, made_by=user)
        forget_scores(study, person)
        audit.record(user, CORRECTED, study=study, about=person or row, detail=str(row).lower())
