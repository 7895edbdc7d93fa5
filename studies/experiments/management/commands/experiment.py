from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.errors import Refused
from studies.access.models import study_named
from studies.experiments.cohorts import add_cohort_arguments
from studies.experiments.commands import AnalysisCommand, add_system_arguments
from studies.experiments.forms import RunForm
from studies.experiments.waiting import run_to_end, write_report
from studies.jobs.queue import standing_by


class Command(AnalysisCommand):
    help = "Evaluate a system on participants that it has not seen, and write its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_system_arguments(parser)
        add_cohort_arguments(parser)
        splits = "cv (default), holdout, speaker, site, device, given, or a partition's name"
        parser.add_argument("--split", default="cv", help=splits)
        parser.add_argument("--repeats", type=int, metavar="N", help="of cv")
        held = "the share that holdout tests on (default: 25)"
        parser.add_argument("--test-percent", type=int, metavar="N", help=held)
        change = "predict change, with each person's first visit as their baseline"
        parser.add_argument("--from-first-visit", action="store_true", help=change)
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--shuffles", type=int, metavar="N", help="for a permutation test")
        optimism = "also show what choosing on the test set would have claimed"
        parser.add_argument("--optimism", action="store_true", help=optimism)
        sessions = "also show what training on a speaker's other visits would have claimed"
        parser.add_argument("--leave-session-out", action="store_true", help=sessions)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        form = RunForm(study_named(options["study"]), options)
        if not form.is_valid():
            errors = {name.replace("_", "-"): why[0] for name, why in form.errors.items()}
            raise Refused(" ".join(f"--{name}: {why}" for name, why in errors.items()))
        run = form.instance
        run.system, run.options = options["system"], dict(options["option"])
        run.label, run.where = options["label"], options["where"]
        out.mkdir(parents=True, exist_ok=True)
        with standing_by("studies.experiments.steps") as spare:
            from studies.experiments.running import start

            run_to_end(start(run, send=False, if_slow=self.stdout.write), spare=spare)
        self.stdout.write(write_report(run, out))
