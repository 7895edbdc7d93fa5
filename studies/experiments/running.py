"""The stages of a run: extract what it lacks, plan, train each fold, report."""

from dataclasses import asdict, replace
from functools import lru_cache

import pandas as pd
from django.db import transaction
from django.utils import timezone

from analysis.evaluation import results
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.folds import Outcome, run_fold
from analysis.evaluation.system import System
from analysis.features.inputs import sets_for
from analysis.systems import SYSTEMS
from studies.experiments import jobs, planning
from studies.experiments.models import FoldRow, Run
from studies.experiments.planning import Plan
from studies.experiments.tables import load_input
from studies.jobs.queue import enqueue_many
from studies.recordings.extraction import lacking
from studies.recordings.jobs import analyse
from studies.recordings.models import Recording


def start(run: Run, *, send: bool = True) -> Run:
    """Save a new run and queue its work, or refuse it before any is done."""
    run.repeats = run.repeats or SYSTEMS.named(run.system).repeats
    sets = sets_for(_system(run).needs)
    wanted = set(planning.draft(run).data.table["recording_id"])
    recordings = Recording.objects.filter(visit__participant__study=run.study)
    missing = [(pk, sets) for pk in lacking(recordings, sets) if pk in wanted]
    with transaction.atomic():
        run.save()
        then = (jobs.plan, [run.pk])
        enqueue_many(analyse, missing, group=run.group, then=then, queue="heavy", send=send)
    return run


def plan(run: Run) -> None:
    planned = planning.final(run, _system(run).needs)
    with transaction.atomic():
        folds = [(run.pk, index) for index in range(len(planned.folds))]
        unplanned = Run.objects.filter(pk=run.pk, fold_count=0)
        if unplanned.update(plan=planned.to_json(), fold_count=len(folds)):
            enqueue_many(jobs.train_fold, folds, group=run.group, then=(jobs.report, [run.pk]))


def train_fold(run: Run, index: int) -> None:
    planned, data = _loaded(run, run.created_at)
    outcome = run_fold(_system(run), data, planned.folds[index])
    FoldRow.objects.get_or_create(run=run, index=index, defaults={"outcome": asdict(outcome)})


def report(run: Run) -> None:
    planned = Plan.from_json(run.plan)
    result = results.summarise(planned.data, _outcomes(run), _about(run, planned))
    auc = result["metrics"]["auc"]
    Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING).update(
        status=Run.Status.DONE,
        result=result,
        summary=f"AUC {auc['value']:.2f} ({auc['low']:.2f} to {auc['high']:.2f})",
        ended_at=timezone.now(),
    )


def predictions(run: Run) -> pd.DataFrame:
    return results.predictions(Plan.from_json(run.plan).data, _outcomes(run))


def _system(run: Run) -> System:
    return SYSTEMS.named(run.system).build()


@lru_cache(maxsize=1)
def _loaded(run: Run, created_at: object) -> tuple[Plan, Dataset]:
    """A worker reads a run's inputs once for all its folds. The time tells reused ids apart."""
    planned = Plan.from_json(run.plan)
    ids = planned.data.table["recording_id"].tolist()
    inputs = {need: load_input(need, ids) for need in _system(run).needs}
    return planned, replace(planned.data, inputs=inputs)


def _outcomes(run: Run) -> list[Outcome]:
    return [Outcome(**row.outcome) for row in run.folds.order_by("index")]


def _about(run: Run, planned: Plan) -> results.About:
    splits = {
        "cv": f"stratified 5-fold cross-validation, repeated {run.repeats} times",
        "given": "the corpus's own training and test split",
    }
    options = {"study": run.study.slug, "system": run.system, "split": run.split}
    options |= {"repeats": str(run.repeats), "seed": str(run.seed), "out": "report"}
    return results.About(
        system=run.system,
        method=SYSTEMS[run.system].method,
        split=splits[run.split],
        study=run.study.name,
        synthetic=run.study.synthetic,
        command="pataka experiment " + " ".join(f"--{k} {v}" for k, v in options.items()),
        exclusions=planned.exclusions,
    )
