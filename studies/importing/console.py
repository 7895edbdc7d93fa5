"""What the import commands share: their options, and how they show and store a plan."""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core.management import BaseCommand
from tqdm import tqdm

from analysis.errors import Refused
from analysis.tables.manifest import Manifest
from analysis.tables.wording import counted
from studies.access import audit
from studies.access.models import Study
from studies.importing.planning import Options, make_plan
from studies.importing.report import Report, describe
from studies.importing.storing import OnStored, store_plan


class ImportCommand(BaseCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--dry-run", action="store_true", help="show the plan, and write nothing")
        add("--update", action="store_true", help="apply what differs from the study")
        add("--prefix", default="", help="for the table's ids, if they are other people's")
        add("--encoding", default="", help="of a table that is not in UTF-8 (default: cp1252)")

    def run(
        self,
        study: Study,
        manifest: Manifest,
        options: Options,
        *,
        dry_run: bool,
        on_stored: OnStored = lambda ids: None,
    ) -> tuple[Study, Report]:
        """Show the plan and, unless this is a dry run, store it, in a study that may be new."""
        with _bar("Checking", manifest) as bar:
            plan = make_plan(study, manifest, replace(options, decode=dry_run), bar.update)
        report = describe(plan)
        for line in _lines(report, in_full=dry_run):
            self.stdout.write(line)
        if plan.is_refused:
            *reasons, verdict = report.refusal()
            self.stderr.write("\n".join(reasons))
            raise Refused(verdict)
        if report.has_rows and not dry_run:
            if not study.pk:  # another import may be making it too
                study, _ = Study.objects.get_or_create({"name": study.name}, slug=study.slug)
            with _bar("Storing", manifest) as bar:
                saved = replace(plan, study=study)
                report = store_plan(saved, progress=bar.update, on_stored=on_stored)
            audit.record(None, "imported", study=study, detail=report.outcome().lower())
        for problem in report.left_out:
            self.stderr.write(problem)
        for problem in report.broken:
            self.stderr.write(f"{problem}. It would be listed as unusable.")
        for difference in report.differences:
            self.stdout.write(difference)
        if not report.has_rows:
            raise Refused("The table has no row that can be imported.")
        return study, report

    def summarise(self, added: str, report: Report) -> None:
        counts = report.counts
        self.stdout.write(
            f"{added} Other facts filled in: {counts.facts}. Corrections: {counts.corrections}. "
            f"Already there: {counts.already_there}. Rows left out: {len(report.left_out)}."
        )


def _bar(title: str, manifest: Manifest) -> Any:
    return tqdm(desc=title, total=len(manifest.rows), unit="row", disable=None, leave=False)


def _lines(report: Report, *, in_full: bool) -> Iterator[str]:
    yield f"Layout: {report.layout}."
    yield from report.notes
    yield from (f"Order of visits: {order}." for order in report.orders)
    for entry in report.entries if in_full else []:
        who = f"{entry.participant}, visit {entry.visit}" if entry.visit else entry.participant
        new = [counted(entry.new_recordings, "new recording")] * bool(entry.new_recordings)
        yield "; ".join([f"  {who}: {entry.status}", *new, *entry.facts])
