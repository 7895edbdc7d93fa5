from typing import TYPE_CHECKING

from django.db import models

from studies.exporting.scope import Scope
from studies.work.models import BackgroundWork

if TYPE_CHECKING:
    from studies.exporting.summary import Summary


class Export(BackgroundWork):
    """A study as one ZIP file, kept for a week for the person who asked for it."""

    audio = models.BooleanField("include the audio", default=True)
    answers = models.BooleanField(default=True, editable=False)
    predictions = models.BooleanField(default=True, editable=False)
    for_reuse = models.BooleanField(default=False, editable=False)
    parquet = models.BooleanField("tables as Parquet", default=False)
    bids = models.BooleanField("BIDS-style layout", default=False)
    file = models.FileField(max_length=200, blank=True, editable=False)

    def __str__(self) -> str:
        return f"Export {self.pk}"

    @property
    def scope(self) -> Scope:
        return Scope(self.study, self.audio, self.answers, self.predictions, self.for_reuse)

    @property
    def contents(self) -> Summary:
        from studies.exporting.summary import Summary  # pydantic loads slowly

        return Summary.load(self.result)

    def is_current(self) -> bool:
        """False once anyone has withdrawn or made new choices, as it may then hold too much."""
        people, since = self.study.participants, self.created_at
        return not (
            people.filter(withdrawn_at__gte=since).exists()
            or people.filter(choice_changes__made_at__gte=since).exists()
            or people.filter(
                consents__given_at__gte=since, enrolled_at__lt=self.ended_at or since
            ).exists()
        )

    def discard(self) -> None:
        self.end(self.Status.CANCELLED)
        self.file.delete(save=False)
        self.delete()
