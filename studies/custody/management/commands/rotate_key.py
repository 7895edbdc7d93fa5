from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from pataka import keys
from pataka.storage import encrypted_storage
from studies.access import audit
from studies.custody import key_check
from studies.custody.rotation import reencrypt_columns, reencrypt_files
from studies.custody.verification import check_store


class Command(BaseCommand):
    help = "Encrypt everything again under a new key."

    def handle(self, *args: Any, **options: Any) -> None:
        check_store()
        if keys.is_own():
            keys.renew()
        elif len(keys.keyring()) == 1:
            raise Refused("First put the new key in PATAKA_KEY and the old one in PATAKA_OLD_KEYS.")
        key_check.record(key_check.recorded())
        problems = reencrypt_columns()
        changed, unread = reencrypt_files(encrypted_storage.walk())
        problems += unread
        for problem in problems:
            self.stderr.write(problem)
        if problems:
            raise Refused(f"{len(problems)} files or rows could not be read. Keep the old keys.")
        key_check.retire_old_keys()
        audit.record(None, "changed the encryption key")
        self.stdout.write(
            f"Everything is encrypted with the new key. Files encrypted again: {changed}."
        )
