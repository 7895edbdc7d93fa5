from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.errors import Refused
from analysis.evaluation.papers import PAPERS
from studies.access.models import study_named
from studies.experiments.cohorts import add_cohort_arguments
from studies.experiments.commands import AnalysisCommand
from studies.experiments.forms import LARGEST_SEED, MOST_REPEATS
from studies.experiments.jobs import replication as jobs
from studies.experiments.models import Replication, Run
from studies.experiments.waiting import conclusions, owning
from studies.jobs.queue import run_group


class Command(AnalysisCommand):
    help = "Produce a paper's main tables on a study, beside the published figures."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paper", choices=PAPERS, metavar="PAPER", help=", ".join(PAPERS))
        add_cohort_arguments(parser, default_label="the paper's if the study allows it")
        parser.add_argument("--bands", default="", metavar="RULE", help="for rows of five classes")
        for kind in ("read", "free"):
            text = f"a task of {kind} speech, if its name does not say so; may be repeated"
            parser.add_argument(f"--{kind}", action="append", default=[], metavar="TASK", help=text)
        parser.add_argument("--split", default="", help="as for experiment (default: the paper's)")
        parser.add_argument(
            "--repeats", type=int, default=1, metavar="N", help="of cv (default: 1)"
        )
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--dry-run", action="store_true", help="say what it would do, and stop")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        from studies.experiments.replication_design import design

        if not (1 <= options["repeats"] <= MOST_REPEATS and 0 <= options["seed"] <= LARGEST_SEED):
            raise Refused(f"--repeats is 1 to {MOST_REPEATS}, and --seed 0 to {LARGEST_SEED}.")
        work = Replication(
            study=study_named(options["study"]),
            read_tasks=options["read"],
            free_tasks=options["free"],
            **{
                n: options[n]
                for n in ("paper", "label", "where", "bands", "split", "repeats", "seed")
            },
        )
        designed = design(work)
        lines = [f"It needs {PAPERS[work.paper].needs}.", *designed.notes]
        for reason, rows in designed.unsupported.items():
            lines += [f"Not supported: {reason}", *(f"  {row}" for row in rows)]
        self.stdout.write("\n".join([*lines, designed.forecast]))
        self.stdout.flush()
        if options["dry_run"]:
            return
        out.mkdir(parents=True, exist_ok=True)
        with owning(jobs.start(work, designed, send=False)):
            run_group(work.group, label=str(work))
            work.refresh_from_db()
            if work.test:
                run_group(work.test.group, label=str(work.test))
            jobs.report(work.pk)
        _write(work, out)
        self.stdout.write(conclusions(work.result, out))


def _write(work: Replication, out: Path) -> None:
    """Write the report, and each run's result and predictions under runs/."""
    from analysis.evaluation.report import folder, replication
    from studies.experiments.steps import predictions

    for name in replication.FILES:
        (out / name).write_bytes(replication.content(name, work.result))
    for run in work.runs.filter(status=Run.Status.DONE).iterator(1):
        (own := out / "runs" / str(run.pk)).mkdir(parents=True, exist_ok=True)
        table = predictions(run)
        for name in ("result.json", "predictions.csv"):
            (own / name).write_bytes(folder.content(name, run.result, table))
