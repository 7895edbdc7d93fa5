from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from studies.custody import archive, passphrases
from studies.custody.ledger_replay import ERASED
from studies.custody.restore import (
    Comparison,
    check_nothing_is_lost,
    compare,
    repair_files,
    restore,
)

MOST_NAMES = 100


class Command(BaseCommand):
    help = "Verify a backup and restore it, into either database. Stop the server first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        add = parser.add_argument
        add("--overwrite", action="store_true", help="replace all that is here")
        add("--dry-run", action="store_true", help="only show what it holds and what would be lost")
        add("--repair", action="store_true", help="only put back missing or damaged files")

    def handle(
        self, *, file: Path, overwrite: bool, dry_run: bool, repair: bool, **options: Any
    ) -> None:
        if repair and (overwrite or dry_run):
            raise Refused("--repair goes with neither --overwrite nor --dry-run.")
        with archive.reading(file, passphrases.ask) as backup:
            if repair:
                self.stdout.write(f"Files put back from {file}: {len(repair_files(backup))}.")
                return
            self.show(backup.contents, compared := compare(backup))
            if dry_run:
                return
            if not overwrite:
                check_nothing_is_lost(compared)
            counts = restore(backup)
        kept = [f"{kind}: {count}." for kind, count in counts.items() if count or kind == ERASED]
        self.stdout.write(" ".join([f"Restored {file}.", *kept]))

    def show(self, contents: archive.Contents, compared: dict[str, Comparison]) -> None:
        lines = [f"A backup of {contents.made:%F %H:%M} UTC, made by Pataka {contents.version}."]
        row = "{:<14}{:>14}{:>8}{:>16}".format
        lines.append(row("", "In the backup", "Here", "Would be lost"))
        for title, each in compared.items():
            lines.append(row(title, each.in_backup.total(), each.here.total(), len(each.lost)))
        for title in ("Studies", "Accounts", "Files"):
            if lost := compared[title].lost:
                lines += [
                    f"{title} that would be lost:",
                    *(f"  {name}" for name in lost[:MOST_NAMES]),
                ]
                lines += [f"  and {len(lost) - MOST_NAMES} more"] * (len(lost) > MOST_NAMES)
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
