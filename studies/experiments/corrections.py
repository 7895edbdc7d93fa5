"""What a correction to a study's data means for its reports and its model's scores."""

from django.utils import dateformat, timezone

from studies.access.models import AuditEntry, Study
from studies.experiments.models.trained import VisitScore
from studies.participants.models import Participant
from studies.work.models import StudyRecord

CORRECTED = "corrected"  # the audit trail's action for every change to stored data


def forget_scores(study: Study, person: Participant | None) -> None:
    """Have the active model score one person's visits again, or everyone's, as they now are."""
    scores = VisitScore.objects.filter(visit__participant__study=study)
    (scores.filter(visit__participant=person) if person else scores).delete()


def notice(record: StudyRecord) -> str:
    """Say when the data last changed after this was made; empty if it has not."""
    later = AuditEntry.objects.filter(
        study=record.study_id, action=CORRECTED, at__gt=record.created_at
    )
    if not (last := later.values_list("at", flat=True).first()):
        return ""
    return (
        "The study's data has changed since this was made: it was last corrected on "
        f"{dateformat.format(timezone.localtime(last), 'j F Y')}. This shows the data as it was. "
        "Make it again to use the corrections."
    )
