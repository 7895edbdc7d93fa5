from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from studies.custody.verification import verify


class Command(BaseCommand):
    help = "Read every stored file against its hash, and list files that the database lacks."

    def handle(self, **options: Any) -> None:
        report = verify()
        for fault in report.faults:
            self.stderr.write(fault)
        for name in report.strays:
            self.stdout.write(f"Stray file, not in the database: {name}")
        self.stdout.write(
            f"Checked {report.files_read} files. Faults: {len(report.faults)}. "
            f"Strays: {len(report.strays)}."
        )
        if report.faults:
            raise Refused(
                f"Missing or damaged: {len(report.faults)}. "
                "pataka restore BACKUP --repair puts back the files that a backup holds."
            )
