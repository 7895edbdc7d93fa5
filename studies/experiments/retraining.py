"""Starting and cancelling a retraining, and choosing the active model."""

from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction

from analysis.errors import Refused
from analysis.features.inputs import prepare
from analysis.systems import SYSTEMS, reserve
from analysis.systems.stored import card_needs
from studies.access.models import Study
from studies.experiments import training
from studies.experiments.jobs import trained as jobs
from studies.experiments.models.trained import Promotion, TrainedModel
from studies.experiments.selection import known_table, with_background
from studies.recordings.extraction import ensure_inputs


def start(model: TrainedModel, *, send: bool = True) -> TrainedModel:
    """Save a new model and queue its training, or refuse it before any work is done."""
    study, system = model.study, SYSTEMS.named(model.system).system(model.options)
    needs, cohort = with_background(system.needs), training.cohort_of(model, known_table(study))
    system.check(cohort.data)
    reserve.divide(cohort.data, training.assignments(study))
    model.criteria = cohort.criteria
    if active := active_model(study):
        with suppress(Refused):  # the card will say why the two were not compared
            needs += training.comparator_needs(active, cohort.data)
    if not send:  # a command fetches weights itself, with a progress bar
        prepare(system.needs)
    try:
        with transaction.atomic():
            model.save()
            ids = cohort.data.table["recording_id"]
            then = (jobs.train, [model.pk, active and active.pk])
            ensure_inputs(ids, needs, group=model.group, then=then, send=send)
    except IntegrityError as error:
        raise Refused(
            f"{study} is being retrained. Wait for that, or cancel it on its page or with "
            f"`pataka retrain --study {study.slug} --cancel`."
        ) from error
    return model


def cancel(study: Study) -> bool:
    """Cancel the study's retraining, and say if there was one."""
    running = study.trainedmodels.filter(status=TrainedModel.Status.RUNNING).first()
    return bool(running and running.end(TrainedModel.Status.CANCELLED))


@transaction.atomic
def promote(model: TrainedModel, *, by: Any = None) -> None:
    """Make it the study's active model. If it is already, its scoring is tried again."""
    if model.status != TrainedModel.Status.DONE:
        raise Refused("Only a model that has finished training can be promoted.")
    card_needs(model.result)
    training.lock(model.study)
    before, versions = active_model(model.study), model.study.trainedmodels
    versions.filter(active=True).update(active=False)
    versions.filter(pk=model.pk).update(active=True, error="")
    if before != model:
        rollback = bool(before and (before.version or 0) > (model.version or 0))
        Promotion.objects.create(model=model, by=by, rollback=rollback)
    jobs.score_soon(model)


def active_model(study: Study) -> TrainedModel | None:
    return study.trainedmodels.filter(active=True).first()
