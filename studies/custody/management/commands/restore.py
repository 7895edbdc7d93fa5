from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from studies.custody import passphrases
from studies.custody.restore import restore


class Command(BaseCommand):
    help = "Verify a backup and restore it, into either database. Stop the server first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace all that is here")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        erased = restore(file, passphrases.ask, overwrite=overwrite)
        self.stdout.write(f"Restored {file}. People erased again, as they had asked: {erased}.")
