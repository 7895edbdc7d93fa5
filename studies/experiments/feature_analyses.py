"""What significance tests and change analyses share: their jobs' steps and their arguments."""

import shlex
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db import transaction

from analysis.errors import Refused
from analysis.evaluation.significance.sets import DURATIONS, need_of
from analysis.features.inputs import Need, prepare
from studies.access.models import Study
from studies.experiments.models.significance import FeatureAnalysis
from studies.experiments.models.work import Work
from studies.experiments.waiting import conclusions, run_to_end
from studies.recordings.extraction import ensure_inputs
from studies.recordings.imported_sets import set_names

if TYPE_CHECKING:
    from analysis.evaluation.cohorts import Cohort

LONGEST_NAME, MOST_COVARIATES = 200, 30


def sets_of(study: Study) -> list[str]:
    """The built-in sets and the study's imported ones."""
    return [DURATIONS, *set_names(study)]


def needs_of(work: FeatureAnalysis) -> list[Need]:
    """The input of its set, and the background that it is checked against."""
    from studies.experiments.selection import with_background

    return with_background([need_of(work.feature_set)])


def check(work: FeatureAnalysis, *names: str) -> None:
    """Refuse a set that the study lacks, and names that are too many or too long to store."""
    if work.feature_set not in sets_of(work.study):
        choices = ", ".join(sets_of(work.study))
        raise Refused(f"There is no feature set “{work.feature_set}”. Choose from {choices}.")
    if len(work.adjust) > MOST_COVARIATES:
        raise Refused(f"At most {MOST_COVARIATES} covariates can be adjusted for.")
    if any(len(name) > LONGEST_NAME for name in (work.label, *work.adjust, *names)):
        raise Refused(f"A rule or a column's name can be {LONGEST_NAME} characters long at most.")


@transaction.atomic
def queue(
    work: FeatureAnalysis, cohort: Cohort, needs: Sequence[Need], report: Any, *, send: bool
) -> None:
    """Save the work, and queue the extraction of what its cohort lacks and then its `report`."""
    work.save()
    ids = cohort.data.table["recording_id"]
    ensure_inputs(ids, needs, group=work.group, then=(report, [work.pk]), send=send)


def analysed_with(
    engine: Callable[..., dict[str, Any]],
    work: FeatureAnalysis,
    cohort: Cohort,
    needs: Sequence[Need],
    arguments: Sequence[str],
    **options: Any,
) -> dict[str, Any]:
    """Call the library's function. `arguments` are the command's own, for the report to repeat."""
    from studies.experiments.tables import with_inputs

    words = ["pataka", str(work._meta.model_name), "--study", work.study.slug]
    words += ["--set", work.feature_set, *arguments]
    words += [word for condition in work.where for word in ("--where", condition)]
    words += ["--adjust", ",".join(work.adjust)] * bool(work.adjust)
    return engine(
        with_inputs(cohort.data, needs),
        work.feature_set,
        adjust=work.adjust,
        where=work.where,
        exclusions=cohort.exclusions,
        study=work.study.name,
        synthetic=work.study.synthetic,
        command=shlex.join([*words, "--out", "report"]),
        **options,
    )


def report_of(work: Work) -> Any:
    """The module that draws its report, with `FILES`, `sections` and `content`. Not for a run."""
    return import_module(f"analysis.evaluation.report.{work._meta.model_name}")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", required=True, metavar="NAME", help=f"a feature set, or {DURATIONS}"
    )
    parser.add_argument(
        "--adjust",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        action="extend",
        default=[],
        metavar="A,B",
        help="covariates beside the usual ones, such as site,device; none leaves those out",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def write_report(work: FeatureAnalysis, start: Callable[..., Any], out: Path) -> str:
    """Run the work here and write its folder. Gives what to tell the user."""
    out.mkdir(parents=True, exist_ok=True)
    prepare([need_of(work.feature_set)])
    run_to_end(start(work, send=False))
    report_of(work).write(out, work.result)
    return conclusions(work.result, out)
