"""Extraction for a whole study, as the commands do it."""

from collections.abc import Callable, Sequence
from uuid import uuid4

from django.db import connection

from analysis.errors import Refused
from analysis.features.inputs import prepare
from studies.access.models import Study
from studies.jobs.queue import GroupRunner
from studies.participants.models import Participant, Visit
from studies.recordings.computing import lacking
from studies.recordings.extraction import check_installation, ensure_inputs
from studies.recordings.models import ArrayRow, FeatureRow, LandmarkRow, Recording

QUEUED_AT_ONCE, MANY = 50, 1000


def extract(study: Study, sets: Sequence[str], *, warn: Callable[[str], object]) -> str:
    with Extraction(sets) as extraction:
        return extraction.complete(study, warn=warn)


class Extraction(GroupRunner):
    """Computes feature sets on all cores, within a `with` block."""

    def __init__(self, sets: Sequence[str]) -> None:
        super().__init__(f"extract-{uuid4().hex}")
        self.sets, self.new, self.queued = sets, list[int](), 0

    def begin(self, ids: Sequence[int]) -> None:
        """Start on some new recordings, while an import goes on storing the others."""
        self.new += ids
        if len(self.new) - self.queued >= QUEUED_AT_ONCE:
            self._queue_new()
            self.keep_busy()

    def _queue_new(self) -> None:
        ensure_inputs(self.new[self.queued :], self.sets, group=self.group, send=False)
        self.queued = len(self.new)

    def complete(self, study: Study, *, warn: Callable[[str], object]) -> str:
        """Compute all that the study still lacks, `warn` of each bad file, and give a summary."""
        recordings = Recording.objects.filter(visit__participant__study=study)
        older = recordings.filter(pk__lt=min(self.new)) if self.new else recordings
        if lacking(older, self.sets):
            prepare(self.sets)
        self._queue_new()
        ensure_inputs(older, self.sets, group=self.group, send=False, retry=True)
        if (count := self.finish("Analysing").total) >= MANY:
            _update_statistics()
        included = recordings.filter(excluded="")
        check_installation(included, self.sets)
        for name, problem in recordings.exclude(problem="").values_list("name", "problem"):
            warn(f"{name}: {problem}")
        if failed := len(lacking(included.exclude(problem=""), self.sets)):
            raise Refused(
                f"The analysis failed on {failed} recordings. `pataka extract` tries again."
            )
        ready = recordings.filter(status=Recording.Status.READY).count()
        unusable = recordings.filter(status=Recording.Status.UNUSABLE).count()
        return f"Analysed {count}. The study has {ready} ready and {unusable} unusable."


def _update_statistics() -> None:
    """Until autovacuum next comes round, PostgreSQL would plan for tables that are nearly empty."""
    if connection.vendor == "postgresql":
        tables = (Participant, Visit, Recording, FeatureRow, LandmarkRow, ArrayRow)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in tables)}")
