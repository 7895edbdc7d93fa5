from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from pataka import keys
from studies.custody import archive, passphrases
from studies.custody.backup import back_up, check_installation


class Command(BaseCommand):
    help = "Write the database and the audio to one encrypted file, while the study runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        check_installation()
        archive.check_destination(file)  # before a passphrase is typed twice
        passphrase = passphrases.ask(twice=True) if keys.is_own() else None
        kept, problems = back_up(file, passphrase)
        for problem in problems:
            self.stderr.write(problem)
        opener = "its passphrase" if passphrase else "this PATAKA_KEY"
        self.stdout.write(f"Wrote the database and {kept} files to {file}. Only {opener} opens it.")
        if problems:
            raise Refused(
                f"The backup lacks {len(problems)} files or values that could not be read."
            )
