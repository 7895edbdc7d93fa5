"""The work of a planned run: each of its steps, and then its report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import pandas as pd
from django.db import transaction

from analysis.errors import Refused
from analysis.evaluation import findings, first_visit, lengths, results
from analysis.evaluation.baselines import BACKGROUND
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.engine import Experiment
from analysis.evaluation.folds import FoldResult
from analysis.evaluation.schema import Result
from analysis.evaluation.splits import Fold
from analysis.evaluation.system import System
from analysis.features.inputs import Need, stamps
from analysis.systems.fusion import Fusion, Replayed
from studies.experiments import partitions, planning
from studies.experiments.documents import Plan
from studies.experiments.models import Partition, Run, Step
from studies.experiments.selection import with_background
from studies.experiments.tables import with_inputs


def needs(run: Run, plan: Plan) -> list[Need]:
    """The inputs that its steps read, with the openings for the curve of accuracy by length."""
    own = () if run.system == Run.FUSION else planning.system_of(run).needs
    cuts = [] if plan.first_visits else lengths.cuts(plan.experiment().data, own)
    return [*own, *cuts, *_background(plan)]


def recordings(plan: Plan) -> list[int]:
    return plan.table["recording_id"] + (plan.first_visits or {}).get("recording_id", [])


def is_outdated(run: Run) -> bool:
    """Whether an upgrade has changed an input since the run was planned."""
    if run.system == Run.FUSION:
        return False
    planned = Plan.upgraded(run.plan).get("stamps")
    return planned != stamps(with_background(planning.system_of(run).needs))


def run_step(run: Run, index: int) -> None:
    """Compute and store one step, unless it would mix two versions of an input."""
    if planned := _loaded(run.pk, run.created_at, run.planned_at):
        fused = run.system == Run.FUSION
        system = _fused(run, planned.folds[index]) if fused else planning.system_of(run)
        value = planned.step(system, index)
        Step.objects.get_or_create(run=run, index=index, defaults={"value": value})


def report(run: Run) -> None:
    """Gather the steps into the result, and end the run."""
    _loaded.cache_clear()  # no step is left to need its memory
    plan = Plan.load(run.plan)
    values = list(run.steps.order_by("index").values_list("value", flat=True))
    result = Result.load(with_its_inputs(plan, _background(plan)).gather(values).result)
    lead = result.metrics[result.lead]
    if lead["value"] is None:
        raise Refused("No fold held out more than one class, so nothing could be measured.")
    figures = "{value:z.2f} ({low:z.2f} to {high:z.2f})".format(**lead)
    with transaction.atomic():
        partition = Partition.objects.select_for_update().filter(pk=run.partition_id or 0).first()
        if partition:
            result.test_set_uses = partition.runs.filter(status=Run.Status.DONE).count() + 1
        ended = run.end(
            Run.Status.DONE,
            result=findings.concluded(result).dump(),
            metrics=result.metrics,
            lead=lead["value"] if result.lead == "auc" else -lead["value"],
            summary=f"{result.lead.upper()} {figures}",
        )
        if partition and ended:
            partitions.freeze(partition)


def with_its_inputs(plan: Plan, wanted: Sequence[Need]) -> Experiment:
    """The plan's experiment with these inputs, as changes from the first visit if it asks that."""
    planned = plan.experiment()
    data = with_inputs(planned.data, wanted)
    if plan.first_visits:
        firsts = with_inputs(Dataset(pd.DataFrame(plan.first_visits)), wanted)
        data = first_visit.differences(data, firsts)
    return replace(planned, data=data)


def fold_results(run: Run) -> list[FoldResult]:
    steps = run.steps.filter(index__lt=run.step_count - run.shuffles).order_by("index")
    return [FoldResult.load(step.value) for step in steps]


def predictions(run: Run) -> pd.DataFrame:
    return results.predictions(Plan.load(run.plan).experiment().data, fold_results(run))


def _background(plan: Plan) -> list[Need]:
    return [BACKGROUND] * (BACKGROUND in plan.stamps)


def _fused(run: Run, fold: Fold) -> System:
    parts: dict[str, System] = {}
    for part in run.parts.defer("plan", "result").order_by("pk"):
        index = _fold_order(part.pk, part.created_at).index((fold.repeat, fold.number))
        step = part.steps.get(index=index)
        parts[str(part)] = Replayed(FoldResult.load(step.value))
    return Fusion(parts, run.options["weights"])


@lru_cache
def _fold_order(run_id: int, *times: object) -> list[tuple[int, int]]:
    """The repeat and the number of each of a finished run's folds."""
    folds = Plan.upgraded(Run.objects.only("plan").get(pk=run_id).plan)["folds"]
    return [(fold["repeat"], fold["number"]) for fold in folds]


@lru_cache(maxsize=1)
def _loaded(run_id: int, *times: object) -> Experiment | None:
    """A worker reads a run's inputs once for all its steps. The times tell its plans apart."""
    run = Run.objects.get(pk=run_id)
    if is_outdated(run):
        return None
    plan = Plan.load(run.plan)
    return with_its_inputs(plan, needs(run, plan))
