from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from analysis.systems import DEFAULT_SYSTEM, SYSTEMS
from studies.access.models import Study, study_named
from studies.experiments.forms import RunForm
from studies.experiments.jobs import stop
from studies.experiments.models import Run
from studies.jobs.queue import work_off


class Command(BaseCommand):
    help = "Evaluate a system on participants that it has not seen, and write its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--system", default=DEFAULT_SYSTEM, metavar="NAME")
        parser.add_argument("--split", default="cv", metavar="cv|given")
        parser.add_argument("--repeats", type=int, metavar="N")
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        from analysis.evaluation.report import folder
        from studies.experiments.running import predictions, start

        SYSTEMS.named(options["system"])
        options["study"] = study_named(options["study"])
        form = RunForm(options, studies=Study.objects.all())
        if not form.is_valid():
            raise Refused(" ".join(f"--{name}: {why[0]}" for name, why in form.errors.items()))
        out.mkdir(parents=True, exist_ok=True)
        run = start(form.instance, send=False)
        try:
            work_off(run.group, label=run.system)
        finally:
            stop(run.pk, Run.Status.CANCELLED)
        run.refresh_from_db()
        if run.status != Run.Status.DONE:
            raise Refused(run.error or "The experiment was cancelled.")
        folder.write(out, run.result, predictions(run))
        lines = [run.result["headline"], *(f["message"] for f in run.result["findings"])]
        self.stdout.write("\n".join([*lines, f"Report: {out / 'report.html'}"]))
