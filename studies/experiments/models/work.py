"""The fields that partitions, runs, tests and trained models share."""

from django.db import models

from analysis.evaluation.criteria import Criteria
from studies.work.models import BackgroundWork, StudyRecord


class Analysis(StudyRecord):
    """Something made from a cohort under a label rule."""

    label = models.CharField("label rule", max_length=200, blank=True)
    where = models.JSONField("cohort", default=list, blank=True)
    seed = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.label, tuple(self.where))

    @criteria.setter
    def criteria(self, criteria: Criteria) -> None:
        self.label, self.where = criteria.label, list(criteria.where)

    def cohort(self) -> str:
        """Its conditions in words, as a column of the staff lists."""
        return str(self.criteria)


class Work(Analysis, BackgroundWork):
    """An analysis that runs in the background."""

    class Meta:
        abstract = True
