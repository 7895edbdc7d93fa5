import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.errors import Refused
from analysis.features import STANDARD_SETS
from analysis.tables.dates import DATE_ORDERS
from analysis.tables.reading import column_name
from analysis.tables.wording import counted
from studies.access import audit
from studies.access.models import Membership, Study, account_named
from studies.importing.choices import Choices, names_in
from studies.importing.console import ImportCommand
from studies.importing.planning import Options
from studies.importing.sources import new_scales, read_source
from studies.recordings.batch import Extraction


class Command(ImportCommand):
    help = "Import a manifest's recordings or a known corpus's folder, and analyse them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("path", type=Path, metavar="PATH")
        add("--study", required=True, metavar="SLUG", help="created if new")
        add("--owner", metavar="USERNAME", help="an account to own the study")
        super().add_arguments(parser)
        add("--visit-order", default="", metavar="NAMES", help="with commas, or the word listed")
        add("--dates", default="", choices=DATE_ORDERS, help="how to read 03/04/2026")
        column: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
        add("--outcome", **column, help="a column of numbers, or of yes and no, to keep as scores")
        add("--keep", **column, help="a column that only looks like names or contact details")
        add("--leave-out", **column, help="a column not to store")

    def handle(self, *args: Any, path: Path, study: str, dry_run: bool, **given: Any) -> None:
        if not re.fullmatch(r"[\w-]{1,50}", study, re.ASCII):
            raise Refused(f"--study takes up to 50 letters, digits, - and _, not {study!r}.")
        target = Study.objects.filter(slug=study).first() or Study(slug=study, name=study)
        owner = account_named(given["owner"]) if given["owner"] else None
        choices = Choices(
            columns={name: name for name in map(column_name, given["keep"])}
            | dict.fromkeys(map(column_name, given["leave_out"]), ""),
            outcomes=given["outcome"],
            visit_order=names_in(given["visit_order"]),
            **{name: given[name] for name in ("encoding", "dates", "prefix")},
        )
        manifest = read_source(target, path, choices)
        options = Options(given["update"], new_scales=new_scales(target, manifest, choices))
        with Extraction(STANDARD_SETS) as extraction:
            target, report = self.run(
                target, manifest, options, dry_run=dry_run, on_stored=extraction.begin
            )
            counts = report.counts
            self.summarise(
                f"{'Would add' if dry_run else 'Added'} {counted(counts.recordings, 'recording')} "
                f"and {counted(counts.participants, 'participant')} to {study}. "
                f"New visits: {counts.visits}. New scores: {counts.scores}.",
                report,
            )
            if not dry_run:
                self._give(target, owner)
                self.stdout.write(extraction.complete(target, warn=self.stderr.write))

    def _give(self, study: Study, owner: Any) -> None:
        if owner:
            role = {"role": Membership.Role.OWNER}
            member, _ = study.memberships.update_or_create(user=owner, defaults=role)
            audit.record(None, "added staff", study=study, about=member, detail=str(member))
        elif not study.memberships.exists():
            self.stdout.write(
                "Only superusers see this study. To give it to an account, run this again "
                "with --owner USERNAME."
            )
