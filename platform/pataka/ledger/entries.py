"""The kinds of ledger entry."""

import json
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from django.utils import timezone
from pydantic import Field

from analysis.documents import Document
from analysis.tables.paths import caseless
from pataka.ledger import files
from pataka.ledger.files import FOLDER, hashed


class Entry(Document):
    noun = "ledger entry"
    kind: ClassVar[str]

    subject: str  # a hash, of a participant's token for example
    at: datetime = Field(default_factory=timezone.now)

    @property
    def name(self) -> str:
        return f"{FOLDER}/{self.kind}/{self.subject}"

    @property
    def content(self) -> str:
        return json.dumps(self.dump())

    @classmethod
    def names(cls) -> list[str]:
        return files.names(f"{FOLDER}/{cls.kind}")

    @classmethod
    def subjects(cls) -> set[str]:
        """Who has an entry of this kind. It opens no file, so it works even on a damaged one."""
        return {files.subject(name) for name in cls.names()}

    @classmethod
    def latest(cls) -> dict[str, Self]:
        """The newest entry of each subject."""
        newest = {files.subject(name): name for name in cls.names()}
        return {subject: cls.load(files.read(name)) for subject, name in newest.items()}


class Reversible(Entry):
    """An entry that a later one of the same subject replaces."""

    @property
    def name(self) -> str:
        return f"{super().name}-{self.at.astimezone(UTC):%Y%m%dT%H%M%S%f}"


class Departure(Entry):
    """Also names the person by study and code, as importing them again makes a new token."""

    study_created_at: datetime
    study_slug: str
    code_hash: str
    caseless_code_hash: str
    withdrawn_by: str

    @classmethod
    def of(cls, person: Any) -> Self:
        return cls(
            subject=hashed(person.token),
            at=person.withdrawn_at or timezone.now(),
            study_created_at=person.study.created_at,
            study_slug=person.study.slug,
            code_hash=hashed(person.code),
            caseless_code_hash=hashed(caseless(person.code)),
            withdrawn_by=person.withdrawn_by,
        )

    @classmethod
    def in_study(cls, study: Any) -> list[Self]:
        """The entries of a study, which may be unsaved.

        A study is known by when it was made, as its slug can change. The slug counts only for a
        study that is no longer in the database, and so may have been imported anew.
        """
        present = set(type(study).objects.values_list("created_at", flat=True))
        return [
            entry
            for entry in cls.latest().values()
            if entry.study_created_at == study.created_at
            or (entry.study_slug == study.slug and entry.study_created_at not in present)
        ]


class Withdrawal(Departure):
    kind = "withdrawals"


class ErasureRequest(Departure):
    kind = "erasure-requests"

    @classmethod
    def subjects(cls) -> set[str]:
        return set(map(files.subject, files.names(*files.ERASURE_REQUESTS)))


class Erasure(Departure):
    """A request that was carried out whole, so that no safety case can hold it up again."""

    kind = "erasures"


class Choices(Reversible):
    """A participant's standing consent choices, as of their last decision."""

    kind = "choices"

    choices: dict[str, bool]


class Reminders(Reversible):
    kind = "reminders"

    wanted: bool


class Account(Reversible):
    kind = "accounts"

    is_active: bool
    is_staff: bool
    is_superuser: bool
    password: str  # Django's salted hash


class Membership(Reversible):
    kind = "memberships"

    account: str  # the subject of its `Account` entries
    study_created_at: datetime
    rights: dict[str, str | bool] | None  # None once they are removed


class Revocation(Entry):
    """An API token, an authenticator app or a recovery code that must never work again."""

    kind = "revocations"
