from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from analysis.evaluation.power_question import Question
from studies.access.models import study_named
from studies.experiments.cohorts import add_cohort_arguments
from studies.experiments.power import plan_for


class Command(BaseCommand):
    help = "Give the people needed for an effect, or the smallest effect that a study can show."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name, field in Question.model_fields.items():
            default = f" Default: {field.default}." if field.default else ""
            text = f"{field.description}{default}".replace("%", "%%")
            parser.add_argument(f"--{name}", type=float, metavar="N", help=text)
        study = "take the size and the prevalence from this study's cohort"
        parser.add_argument("--study", metavar="SLUG", help=study)
        add_cohort_arguments(parser)
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write a report")

    def handle(self, *args: Any, study: str | None, out: Path | None, **options: Any) -> None:
        from analysis.evaluation.report.power import write

        if not study and (options["label"] or options["where"]):
            raise Refused("--label and --where choose a study's cohort, so they need --study.")
        question = Question.of(**{name: options[name] for name in Question.model_fields})
        of = study_named(study) if study else None
        plan = plan_for(question, of, label=options["label"], where=options["where"])
        self.stdout.write("\n".join([*(answer.text for answer in plan.answers), plan.assumptions]))
        if out:
            write(out, plan)
