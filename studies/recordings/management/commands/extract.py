from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from analysis.features import EXTRACTORS, STANDARD_SETS
from studies.access.models import study_named
from studies.recordings.batch import extract


class Command(BaseCommand):
    help = "Compute the landmarks and features that are missing or out of date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument(
            "--set",
            default=",".join(STANDARD_SETS),
            metavar="NAME[,NAME]",
            help=f"any of {', '.join(EXTRACTORS)} (default: %(default)s)",
        )

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        sets = [name.strip() for name in options["set"].split(",")]
        self.stdout.write(extract(study_named(study), sets, warn=self.stderr.write))
