"""Writes participants' decisions and changes to staff access into the ledger.

Accounts and credentials are followed through signals, because Django's own pages and commands
change them too. `entries` is imported where it is used, as pydantic would slow every command.
"""

import logging
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models.signals import post_delete, post_save
from django.utils import timezone
from django_otp.plugins.otp_static.models import StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from pataka import ledger
from pataka.encryption import DecryptionError
from pataka.fields import without_encrypted
from pataka.ledger import files
from studies.access import audit
from studies.access.models import AuditEntry, Membership, Study
from studies.api.models import Token
from studies.custody.models import PendingEntry
from studies.participants import consent
from studies.participants.models import Participant

if TYPE_CHECKING:
    from pataka.ledger.entries import Entry

CREDENTIALS: dict[type[models.Model], str] = {
    Token: "digest",
    TOTPDevice: "key",
    StaticToken: "token",
}
ACCOUNT_FIELDS = ("is_active", "is_staff", "is_superuser", "password")
FIRST_TOKEN_LABEL = "exchange.token"  # in the audit trail of 0.1.0

log = logging.getLogger(__name__)


def connect() -> None:
    ledger.participant_changed.connect(_participant_changed)
    post_save.connect(_account_saved, User)
    post_save.connect(_membership_changed, Membership)
    post_delete.connect(_membership_changed, Membership)
    for model in CREDENTIALS:
        post_delete.connect(_credential_deleted, model)


def add(*new: Entry) -> None:
    """Queue entries with the current transaction, and write them once it has committed."""
    pending = [PendingEntry(name=entry.name, content=entry.content) for entry in new]
    PendingEntry.objects.bulk_create(pending)
    transaction.on_commit(flush, robust=True)  # the scheduler makes up for a failure


def flush() -> None:
    """Move queued entries to the file store."""
    for pk in PendingEntry.objects.order_by("pk").values_list("pk", flat=True):
        pending = PendingEntry.objects.filter(pk=pk)
        try:
            for name, content in pending.values_list("name", "content"):
                files.write(name, content)
        except DecryptionError:
            log.error("Pending ledger entry %d cannot be decrypted, and is dropped", pk)
        pending.delete()


def catch_up() -> None:
    """Write what the database shows and the ledger lacks, such as withdrawals from before it.

    The database may be older than the ledger, so nothing written here may undo a later decision:
    choices and what the audit trail tells carry their own time, and of accounts only deactivations
    are taken.
    """
    flush()
    people = without_encrypted(Participant.objects.select_related("study"))
    decided = people.filter(
        models.Q(status=Participant.Status.WITHDRAWN) | models.Q(consents__isnull=False)
    )
    inactive = User.objects.filter(is_active=False)
    due = [*_audited_memberships(), *_audited_revocations()]
    if not (due or decided.exists() or inactive.exists()):
        return
    from pataka.ledger import entries

    accounts = entries.Account.latest()
    due += [entry for person in decided.distinct() for entry in _decisions(person)]
    for account in map(_account, inactive):
        if account.subject not in accounts or accounts[account.subject].is_active:
            due.append(account)
    write_missing(due)


def write_missing(due: Iterable[Entry]) -> None:
    """Write entries straight to the file store, except those that are there already."""
    written = set(files.names())
    for entry in due:
        if entry.name not in written:
            files.write(entry.name, entry.content)


def account_subject(user: User) -> str:
    """Names an account whatever its username becomes. (Its page drops the microseconds.)"""
    return files.hashed(f"{user.pk} {user.date_joined.astimezone(UTC):%F %T}")


def credential_subject(credential: models.Model) -> str:
    return files.hashed(getattr(credential, CREDENTIALS[type(credential)]))


def numbered_token_subject(user: User, pk: int | str) -> str:
    """Names an API token that 0.1.0 revoked, of which only the number is left."""
    return files.hashed(f"{account_subject(user)} token {pk}")


def last_decision_at(person: Participant) -> datetime | None:
    """When someone last gave consent or changed a choice."""
    given = person.consents.values_list("given_at", flat=True)
    return max([*given, *person.choice_changes.values_list("made_at", flat=True)], default=None)


def _decisions(person: Participant) -> list[Entry]:
    from pataka.ledger import entries

    found: list[Entry] = []
    if person.status == Participant.Status.WITHDRAWN:
        found.append(entries.Withdrawal.of(person))
    if person.erasing:
        found.append(entries.ErasureRequest.of(person))
    if (choices := consent.standing_choices(person)) and (at := last_decision_at(person)):
        found.append(entries.Choices(subject=files.hashed(person.token), at=at, choices=choices))
    return found


def _account(user: User) -> Entry:
    from pataka.ledger import entries

    fields = {name: getattr(user, name) for name in ACCOUNT_FIELDS}
    return entries.Account(subject=account_subject(user), **fields)


def _membership(user: User, study: Study, row: Membership | None, at: datetime) -> Entry:
    from pataka.ledger import entries

    account = account_subject(user)
    own = [f.name for f in Membership._meta.fields if not (f.is_relation or f.primary_key)]
    return entries.Membership(
        subject=files.hashed(f"{account} {study.created_at.timestamp()}"),
        at=at,
        account=account,
        study_created_at=study.created_at,
        rights={name: getattr(row, name) for name in own} if row else None,
    )


def _audited_memberships() -> Iterator[Entry]:
    """Each member's present rights, or their removal, as of the trail's last entry about them."""
    trail = AuditEntry.objects.filter(model=Membership._meta.label_lower).order_by("at")
    changes = trail.values_list("study", "detail", "at")  # the detail starts with the username
    latest = {(study, detail.partition(" ")[0]): at for study, detail, at in changes}
    users, studies = User.objects.in_bulk(field_name="username"), Study.objects.in_bulk()
    for (study_id, username), at in latest.items():
        if (user := users.get(username)) and (study := studies.get(study_id)):
            yield _membership(user, study, study.memberships.filter(user=user).first(), at)


def _audited_revocations() -> Iterator[Entry]:
    for noted in AuditEntry.objects.filter(model=FIRST_TOKEN_LABEL, action=audit.REVOKED_TOKEN):
        from pataka.ledger import entries

        if user := User.objects.filter(username=noted.username).first():
            yield entries.Revocation(subject=numbered_token_subject(user, noted.key), at=noted.at)


def _participant_changed(pk: int, **signal: Any) -> None:
    from pataka.ledger import entries

    for person in without_encrypted(Participant.objects.filter(pk=pk)):
        new = _decisions(person)
        if person.status == Participant.Status.ENROLLED:
            subject = files.hashed(person.token)
            new.append(entries.Reminders(subject=subject, wanted=person.reminders))
        add(*new)


def _account_saved(instance: User, created: bool, update_fields: Any, **signal: Any) -> None:
    if not created and set(update_fields or ACCOUNT_FIELDS) & set(ACCOUNT_FIELDS):
        add(_account(instance))


def _membership_changed(instance: Membership, signal: Any, **rest: Any) -> None:
    row = None if signal is post_delete else instance
    add(_membership(instance.user, instance.study, row, timezone.now()))


def _credential_deleted(instance: models.Model, **signal: Any) -> None:
    from pataka.ledger import entries

    add(entries.Revocation(subject=credential_subject(instance)))
