from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from studies.access.models import study_named
from studies.experiments.cohorts import add_cohort_arguments
from studies.experiments.forms import RunForm, add_system_arguments
from studies.experiments.waiting import write_report


class Command(BaseCommand):
    help = "Evaluate a system on participants that it has not seen, and write its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", required=True, metavar="SLUG")
        add_system_arguments(parser)
        add_cohort_arguments(parser)
        splits = "cv (default), holdout, speaker, site, device, given, or a partition's name"
        parser.add_argument("--split", default="cv", help=splits)
        parser.add_argument("--repeats", type=int, metavar="N")
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--shuffles", type=int, metavar="N", help="for a permutation test")
        optimism = "also show what choosing on the test set would have claimed"
        parser.add_argument("--optimism", action="store_true", help=optimism)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        from studies.experiments.running import start

        form = RunForm(study_named(options["study"]), options)
        if not form.is_valid():
            raise Refused(" ".join(f"--{name}: {why[0]}" for name, why in form.errors.items()))
        run = form.instance
        run.system, run.options = options["system"], dict(options["option"])
        run.label, run.where = options["label"], options["where"]
        out.mkdir(parents=True, exist_ok=True)
        self.stdout.write(write_report(start(run, send=False, if_slow=self.stdout.write), out))
