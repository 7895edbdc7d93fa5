"""Removal of a person or a covariate from what was computed. Totals stay as they were."""

from typing import Any

from django.apps import apps
from django.db.models import Min

from studies.access.models import Study
from studies.experiments.models import Run
from studies.experiments.models.trained import TrainedModel, VisitScore
from studies.experiments.models.work import Work
from studies.participants.models import Participant
from studies.protocols.models import Protocol

INTERRUPTED = "A participant was erased while this ran. Start it again."
POINTS_REMOVED = {
    "code": "erased",
    "message": "A participant has been erased since this was made, so the plots with a point for "
    "each participant were removed. Make it again to see them.",
}


def erase_results(person: Participant) -> None:
    from studies.experiments.documents import PartitionFolds, folds_without

    study, code = person.study, person.code
    first_recorded = person.visits.aggregate(at=Min("recordings__created_at"))["at"]
    for kind in apps.get_app_config("experiments").get_models():
        if not issubclass(kind, Work):
            continue
        rows = kind._default_manager.filter(study=study)
        if first_recorded:
            for work in rows.filter(status=Work.Status.RUNNING).only("pk"):
                work.end(Work.Status.FAILED, error=INTERRUPTED)
        if kind is not TrainedModel:  # whose card names nobody
            for work in rows.exclude(result=None).only("result").iterator(1):
                _drop_exclusions(work.result, code)
                work.save(update_fields=["result"])
    if first_recorded and person.stage == Protocol.Stage.PUBLISHED:
        for analyses in (study.significances, study.changes):
            done = analyses.filter(status=Work.Status.DONE, ended_at__gte=first_recorded)
            for analysis in done.only("result").iterator(1):
                _drop_points(analysis.result)
                analysis.save(update_fields=["result"])
    person.trained_models.update(trained_on_erased=True)
    VisitScore.objects.filter(visit__participant=person).delete()
    for partition in study.partitions.all():
        stored = PartitionFolds.load(partition.folds)
        stored.folds = folds_without(stored.folds, code)
        partition.folds = stored.dump()
        partition.save(update_fields=["folds"])
    for run in study.runs.exclude(plan=None).iterator(1):
        _erase_from_run(run, code)


def erase_covariate(study: Study, name: str) -> None:
    """Remove a covariate's values from the plans of a study's runs. Their results stay."""
    from analysis.evaluation.dataset import COVARIATE, FIRST
    from studies.experiments.documents import Plan

    for run in study.runs.exclude(plan=None).only("plan").iterator(1):
        plan = Plan.load(run.plan)
        for table in filter(None, (plan.table, plan.first_visits)):
            for start in (COVARIATE, FIRST):
                table.pop(start + name, None)
        run.plan = plan.dump()
        run.save(update_fields=["plan"])


def _erase_from_run(run: Run, code: str) -> None:
    """The plan says which visits were theirs, as visits may since have been merged or deleted."""
    from analysis.evaluation.calibration import scatter
    from analysis.evaluation.folds import FoldResult
    from studies.experiments.documents import Plan
    from studies.experiments.steps import predictions

    plan = Plan.load(run.plan)
    run.plan = plan.without(code).dump()
    if visits := plan.visits_of(code):
        for step in run.steps.filter(index__lt=len(plan.folds)).iterator(10):
            step.value = FoldResult.load(step.value).without(visits).dump()
            step.save(update_fields=["value"])
        if run.result and run.result.get("scatter"):
            run.result["scatter"] = scatter(predictions(run))
    run.save(update_fields=["plan", "result"])


def _drop_points(result: dict[str, Any]) -> None:
    """All the points go, as a result does not say whose each one is."""
    plots = [family["distributions"] for family in result.get("families", [])]
    plots.append(result.get("changes", {}))
    if any(plots):
        result["findings"].append(POINTS_REMOVED)
    for points in plots:
        points.clear()


def _drop_exclusions(result: dict[str, Any], code: str) -> None:
    if "exclusions" in result:
        result["exclusions"] = [row for row in result["exclusions"] if row["participant"] != code]
