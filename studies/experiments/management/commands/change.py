from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.access.models import study_named
from studies.experiments import feature_analyses
from studies.experiments.cohorts import add_where_argument
from studies.experiments.commands import AnalysisCommand
from studies.experiments.jobs.change import start
from studies.experiments.models import Change


class Command(AnalysisCommand):
    help = "Model how features move with a score and over visits, and how repeatable they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        feature_analyses.add_arguments(parser)
        outcome = "a scale or any column of numbers (default: phq9, or else the study's scale)"
        parser.add_argument("--outcome", default="", metavar="SCALE", help=outcome)
        by = "compare the courses of groups, such as the arms of a trial"
        parser.add_argument("--by", default="", metavar="COLUMN", help=by)
        add_where_argument(parser)

    def handle(self, *args: Any, study: str, outcome: str, out: Path, **options: Any) -> None:
        given = {name: options[name] for name in ("by", "where", "adjust")}
        work = Change(study=study_named(study), feature_set=options["set"], label=outcome, **given)
        self.stdout.write(feature_analyses.write_report(work, start, out))
