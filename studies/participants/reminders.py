"""Two reminders for each later visit, at the protocol's hour on the participant's own clock."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone

from studies.participants import outbox
from studies.participants.languages import speaking_to
from studies.participants.messages import email_to, personal_link
from studies.participants.models import Participant, Reminder, Visit
from studies.protocols.models import Protocol, latest
from studies.protocols.translator import moment, word

GRACE = timedelta(hours=2)  # any later, and a reminder waits for the next day's hour
NOTICE = timedelta(hours=6)  # what the closing reminder leaves for the visit, where it can
INSTANT = timedelta(microseconds=1)


def send_reminders() -> None:
    """Send what is due, and stop for this round if the server is down."""
    groups = _visits_to_remind().values_list("participant__study", "participant__stage").distinct()
    for study_id, stage in list(groups):
        visits = _visits_to_remind().filter(participant__study=study_id, participant__stage=stage)
        found = list(visits)
        if found and (protocol := latest(found[0].participant.study, stage)):
            for visit in found:
                if _remind(visit, protocol) is outbox.Delivery.SERVER_DOWN:
                    return


def due_reminder(
    now: datetime, *, opens_at: datetime, closes_at: datetime, zone: ZoneInfo, hour: int
) -> Reminder.Kind | None:
    """The one reminder that may go out now. A missed opening one gives way to the closing one."""

    def last_hour(moment: datetime) -> datetime:
        today = moment.astimezone(zone).date()
        days = (today, today - timedelta(days=1))
        hours = (datetime.combine(day, time(hour), zone).astimezone(UTC) for day in days)
        return next(each for each in hours if each <= moment)

    last_due = last_hour(now)
    if not opens_at <= now < closes_at or now - last_due >= GRACE:
        return None
    if last_due < opens_at:  # a window of 24 hours can miss the hour on a day of 25
        return Reminder.Kind.OPENING if last_hour(closes_at - INSTANT) < opens_at else None
    is_first = last_hour(last_due - INSTANT) < opens_at
    if is_first or last_due < last_hour(closes_at - NOTICE):
        return Reminder.Kind.OPENING
    return Reminder.Kind.CLOSING


def _visits_to_remind() -> QuerySet[Visit]:
    now = timezone.now()
    return (
        Visit.objects.filter(order__gt=0, completed_at=None, opens_at__lte=now, closes_at__gt=now)
        .filter(participant__status=Participant.Status.ENROLLED, participant__reminders=True)
        .exclude(participant__stage=Protocol.Stage.PREVIEW)
        .exclude(participant__email="")
        .select_related("participant")
    )


def _remind(visit: Visit, protocol: Protocol) -> outbox.Delivery:
    assert visit.opens_at and visit.closes_at
    person, definition = visit.participant, protocol.definition
    kind = due_reminder(
        timezone.now(),
        opens_at=visit.opens_at,
        closes_at=visit.closes_at,
        zone=person.zone,
        hour=definition.reminder_hour,
    )
    # Read afresh: they may have opted out or moved while a slow server took the mail of others.
    if kind and (current := _visits_to_remind().filter(pk=visit.pk).first()):
        person = current.participant
        reminder = visit.reminders.get_or_create(kind=kind)[0]
        if not reminder.sent_at:
            with speaking_to(person):
                message = _compose(person, kind, visit.closes_at)
            return outbox.send(reminder, message)
    return outbox.Delivery.SKIPPED


def _compose(person: Participant, kind: Reminder.Kind, closes_at: datetime) -> EmailMessage:
    """Others may see their inbox, so nothing names the study or hints at its subject."""
    opt_out = outbox.link("portal:reminders", person.token)
    paragraphs = [
        word("mail_open_until", time=moment(closes_at, person.zone)),
        personal_link(person),
        word("mail_stop"),
        opt_out,
    ]
    message = email_to(person, word(f"mail_{kind}_subject"), paragraphs)
    message.unsubscribe_url = opt_out
    return message
