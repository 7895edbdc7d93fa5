"""The links by which people join a study."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from studies.access.models import Study
from studies.protocols.models import Protocol, latest

PROLIFIC = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def join_link(request: HttpRequest, study: Study, stage: str) -> str:
    """The full address of the newest version at a stage, or nothing if there is none."""
    if not (version := latest(study, stage)):
        return ""
    token = study.join_token if stage == Protocol.Stage.PUBLISHED else version.token
    return request.build_absolute_uri(settings.PATAKA_URL + reverse("portal:join", args=[token]))
