"""From opening a link to being enrolled, and leaving again."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from studies.access.models import Study
from studies.participants.models import Participant, Visit
from studies.protocols.models import ConsentText, Protocol

Status = Participant.Status


class Full(Exception):
    """The study takes no more participants."""


def new_code() -> str:
    return f"P-{secrets.token_hex(5).upper()}"


def analysed(study: Study) -> QuerySet[Participant]:
    """Those whom analyses and exports hold: no pilot, no preview and nobody who withdrew."""
    return study.participants.filter(stage=Protocol.Stage.PUBLISHED, status=Status.ENROLLED)


def has_room(study: Study, stage: str) -> bool:
    if stage == Protocol.Stage.PREVIEW:
        return True
    if not study.recruiting or study.quota is None or stage == Protocol.Stage.PILOT:
        return study.recruiting
    return analysed(study).count() < study.quota


def begin(protocol: Protocol, *, token: str, **fields: Any) -> Participant:
    """Note that someone pressed Start. One token makes one person, however often it is sent."""
    new = {"code": new_code(), "status": Status.STARTED, "stage": protocol.stage, **fields}
    return protocol.study.participants.get_or_create(token=token, defaults=new)[0]


def advance(participant: Participant, *, was: str, **changes: Any) -> None:
    """Change someone only if they still have this status, so a stale page undoes nothing."""
    Participant.objects.filter(pk=participant.pk, status=was).update(**changes)


@transaction.atomic
def give_consent(participant: Participant, text: ConsentText, *, chosen: Collection[str]) -> None:
    """Keep the consent. The first one enrols the person and lays out their visits."""
    study = Study.objects.select_for_update().get(pk=participant.study_id)
    participant.refresh_from_db()
    if participant.status not in (Status.STARTED, Status.ENROLLED):
        return
    if participant.status == Status.STARTED and not has_room(study, participant.stage):
        raise Full
    choices = {name: name in chosen for name in text.choices}
    participant.consents.get_or_create(
        text=text, defaults={"choices": choices, "language": participant.language}
    )
    if participant.status == Status.STARTED and (protocol := participant.governing):
        now = timezone.now()
        advance(participant, was=Status.STARTED, status=Status.ENROLLED, enrolled_at=now)
        for order, window in enumerate(protocol.definition.windows):
            opens_at = now + timedelta(days=window.day)
            closes_at = opens_at + timedelta(days=window.open_days)
            planned = {"order": order, "opens_at": opens_at, "closes_at": closes_at}
            participant.visits.update_or_create(
                name=window.name, defaults={"protocol": protocol, **planned}
            )


def latest_visit(participant: Participant) -> Visit | None:
    """The last visit to have opened, whether or not it is finished or has closed since."""
    return participant.visits.filter(opens_at__lte=timezone.now()).order_by("opens_at").last()


def withdraw(participant: Participant) -> None:
    """They are asked for nothing more, and stay out of new analyses and exports."""
    others = Participant.objects.filter(pk=participant.pk).exclude(status=Status.WITHDRAWN)
    others.update(status=Status.WITHDRAWN, withdrawn_at=timezone.now(), reminders=False)
