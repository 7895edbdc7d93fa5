"""Telling staff about a case. Email is not private, so an alert holds a link and nothing else."""

import threading
from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from studies.participants import outbox
from studies.participants.models import Alert, Case
from studies.participants.staff import responders

THREAD_NAME = "alerts"


def alert(case: Case, users: Iterable[User]) -> None:
    """Mail them after the commit, from this process, so that no worker or scheduler is needed."""
    for user in users:
        case.alerts.create(to=user)
    sender = threading.Thread(target=_send_and_disconnect, name=THREAD_NAME, daemon=True)
    transaction.on_commit(sender.start, robust=True)


def send_alerts() -> None:
    waiting = Alert.objects.filter(sent_at=None, try_at__lte=timezone.now(), case__closed_at=None)
    for each in waiting.select_related("to").order_by("-pk"):
        if outbox.send(each, _compose(each)) is outbox.Delivery.REJECTED:
            _alert_the_others(each.case_id)


@transaction.atomic
def _alert_the_others(case_id: int) -> None:
    """When an address is refused for good, tell everyone who could respond and is not told yet."""
    if case := Case.objects.select_for_update().filter(pk=case_id).first():
        told = case.alerts.filter(Q(sent_at=None) | Q(sent_at__gte=case.last_opened_at))
        if others := list(responders(case.study).exclude(pk__in=told.values("to"))):
            alert(case, others)


def _send_and_disconnect() -> None:
    try:
        send_alerts()
    finally:
        connection.close()


def _compose(alert: Alert) -> EmailMessage:
    link = outbox.link("safety_alert", alert.case_id)
    return EmailMessage(
        "Pataka: your attention is needed now",
        f"Something on the staff site needs your attention. Please sign in now:\n\n{link}\n",
        to=[alert.to.email],
    )
