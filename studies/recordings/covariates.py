"""Where a study's covariates are stored, and what they are called."""

from typing import Any

from django.db.models import QuerySet

from studies.access.models import Study
from studies.participants.models import Participant, Visit
from studies.recordings.models import Recording


def covariate_holders(study: Study) -> list[QuerySet[Any]]:
    """Its participants, visits and recordings."""
    return [
        Participant.objects.filter(study=study),
        Visit.objects.filter(participant__study=study),
        Recording.objects.filter(visit__participant__study=study),
    ]


def covariate_names(study: Study) -> list[str]:
    names: set[str] = set()
    for rows in covariate_holders(study):
        for covariates in rows.values_list("covariates", flat=True).iterator():
            names.update(covariates)
    return sorted(names)
