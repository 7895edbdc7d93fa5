"""Two reminders for each later visit, at the protocol's hour on the participant's own clock."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import formats, timezone, translation
from django.utils.translation import gettext as _

from studies.participants import outbox
from studies.participants.models import Participant, Reminder, Visit
from studies.protocols.models import Protocol, latest

GRACE = timedelta(hours=2)  # any later, and a reminder waits for the next day's hour
NOTICE = timedelta(hours=6)  # what the closing reminder leaves for the visit, where it can
INSTANT = timedelta(microseconds=1)


def send_reminders() -> None:
    groups = _awaited().values_list("participant__study", "participant__stage").distinct()
    for study_id, stage in list(groups):
        visits = _awaited().filter(participant__study=study_id, participant__stage=stage)
        found = list(visits)
        if found and (protocol := latest(found[0].participant.study, stage)):
            for visit in found:
                _remind(visit, protocol)


def due_reminder(
    now: datetime, *, opens_at: datetime, closes_at: datetime, zone: ZoneInfo, hour: int
) -> Reminder.Kind | None:
    """The one reminder that may go out now. A missed opening one gives way to the closing one."""

    def last_hour(moment: datetime) -> datetime:
        today = moment.astimezone(zone).date()
        days = (today, today - timedelta(days=1))
        hours = (datetime.combine(day, time(hour), zone).astimezone(UTC) for day in days)
        return next(each for each in hours if each <= moment)

    struck = last_hour(now)
    if not opens_at <= now < closes_at or now - struck >= GRACE:
        return None
    if struck < opens_at:  # a window of 24 hours can miss the hour on a day of 25
        return Reminder.Kind.OPENING if last_hour(closes_at - INSTANT) < opens_at else None
    is_first = last_hour(struck - INSTANT) < opens_at
    if is_first or struck < last_hour(closes_at - NOTICE):
        return Reminder.Kind.OPENING
    return Reminder.Kind.CLOSING


def _awaited() -> QuerySet[Visit]:
    now = timezone.now()
    return (
        Visit.objects.filter(order__gt=0, completed_at=None, opens_at__lte=now, closes_at__gt=now)
        .filter(participant__status=Participant.Status.ENROLLED, participant__reminders=True)
        .exclude(participant__stage=Protocol.Stage.PREVIEW)
        .exclude(participant__email="")
        .select_related("participant")
    )


def _remind(visit: Visit, protocol: Protocol) -> None:
    assert visit.opens_at and visit.closes_at
    person, definition = visit.participant, protocol.definition
    zone = _zone(person.time_zone)
    kind = due_reminder(
        timezone.now(),
        opens_at=visit.opens_at,
        closes_at=visit.closes_at,
        zone=zone,
        hour=definition.reminder_hour,
    )
    # Asked again, as they may have opted out while a slow server took the mail of others.
    if kind and _awaited().filter(pk=visit.pk).exists():
        reminder = visit.reminders.get_or_create(kind=kind)[0]
        if not reminder.sent_at:
            with translation.override(person.language or definition.language):
                message = _message(person, kind, visit.closes_at.astimezone(zone))
            outbox.send(reminder, message)


def _zone(name: str) -> ZoneInfo:
    """UTC for a name that this machine lacks, which must not stop the reminders of others."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return ZoneInfo("UTC")


def _message(person: Participant, kind: Reminder.Kind, closes_at: datetime) -> EmailMessage:
    """Others may see their inbox, so nothing names the study or hints at its subject."""
    opt_out = outbox.link("portal:reminders", person.token)
    if kind == Reminder.Kind.OPENING:
        subject = _("Your next session is ready")
    else:
        subject = _("Your session closes soon")
    paragraphs = [
        _("Hello,"),
        _("Your next session is open until %(time)s. This link is for you alone:")
        % {"time": formats.date_format(closes_at, "DATETIME_FORMAT")},
        outbox.link("portal:resume", person.token),
        _("Replies to this email may not be read. To stop these reminders:"),
        opt_out,
    ]
    body = "\n\n".join(paragraphs) + "\n"
    headers = {"List-Unsubscribe": f"<{opt_out}>"}
    return EmailMessage(subject, body, to=[person.email], headers=headers)
