"""Training of a study's next model, and loading of a stored one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO, cast

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max

from analysis.errors import Refused
from analysis.evaluation.cohorts import Cohort, select
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.results import RunInfo
from analysis.evaluation.splits import Fold
from analysis.evaluation.wording import interval_text
from analysis.features.inputs import Need
from analysis.systems import SYSTEMS, reserve
from analysis.systems.stored import Model, card_needs
from studies.access.models import Study
from studies.experiments.models.trained import ReserveAssignment, TrainedModel
from studies.experiments.selection import with_background, with_enrolment
from studies.experiments.tables import measured_table, with_inputs


def train(model: TrainedModel, active: TrainedModel | None) -> None:
    """Fit it, compare it with the model that was active at the start, and keep it."""
    study, system = model.study, SYSTEMS.named(model.system).system(model.options)
    cohort = with_enrolment(cohort_of(model, measured_table(study, system.needs)), study)
    data = with_inputs(cohort.data, with_background(system.needs))
    comparator, data, uncompared = _comparator(active, data) if active else (None, data, "")
    fold = _assign(study, data)
    model.version = 1 + study.trainedmodels.aggregate(last=Max("version", default=0))["last"]
    trained = reserve.train(system, data, fold, _info(model, cohort), comparator)
    trained.card["uncompared"] = uncompared
    _keep(model, trained, data.of_people(fold.train))


def load(model: TrainedModel | None) -> Model:
    if model is None:
        raise Refused("The model has been deleted.")
    try:
        with model.file.open("rb") as file:
            return Model.load(cast(BinaryIO, file))
    except FileNotFoundError as error:
        raise Refused(f"The file of {model} is missing from the storage. Retrain.") from error


def cohort_of(model: TrainedModel, table: Any) -> Cohort:
    return select(table, label=model.label, where=model.where, seed=model.seed)


def assignments(study: Study) -> dict[str, bool]:
    """Whether each participant who has been assigned a side is in the reserve."""
    rows = ReserveAssignment.objects.filter(participant__study=study)
    return dict(rows.values_list("participant__code", "reserved"))


def comparator_needs(active: TrainedModel, data: Dataset) -> Sequence[Need]:
    """The inputs of the active model, or a refusal if it cannot be compared on this dataset."""
    if (active.result["classes"], active.result["target"]) != (list(data.classes), data.target):
        raise Refused(f"It predicts another label (“{active.label}”).")
    return card_needs(active.result)


def lock(study: Study) -> None:
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)


@transaction.atomic
def _assign(study: Study, data: Dataset) -> Fold:
    lock(study)
    known, ids = assignments(study), dict(study.participants.values_list("code", "pk"))
    fold = reserve.divide(data, known)
    ReserveAssignment.objects.bulk_create(
        ReserveAssignment(participant_id=ids[code], reserved=reserved)
        for reserved, codes in ((False, fold.train), (True, fold.test))
        for code in codes
        if code not in known
    )
    return fold


def _comparator(active: TrainedModel, data: Dataset) -> tuple[Model | None, Dataset, str]:
    """The active model and the dataset with its inputs too, or why it cannot be compared.

    That must not stop its replacement.
    """
    try:
        further = [need for need in comparator_needs(active, data) if need not in data.inputs]
        model, inputs = load(active), with_inputs(data, further).inputs
    except Refused as reason:
        return None, data, f"The active model, {active}, could not be compared. {reason}"
    return model, replace(data, inputs={**data.inputs, **inputs}), ""


def _info(model: TrainedModel, cohort: Cohort) -> RunInfo:
    return RunInfo(
        system=str(model),
        method=SYSTEMS[model.system].describe(model.options, severity=not cohort.data.classes),
        split="a stable, stratified reserve of about a fifth of the participants",
        study=model.study.name,
        synthetic=model.study.synthetic,
        test_set_uses=model.version or 0,  # each version uses it once, and nothing else does
        criteria=cohort.criteria,
        settings={"system": model.system, "options": model.options},
        exclusions=cohort.exclusions,
        flow=cohort.flow,
    )


def _keep(model: TrainedModel, trained: Model, training: Dataset) -> None:
    card, file, kept = trained.card, model.file, False
    summary = f"{card['lead'].upper()} {interval_text(card['metrics'][card['lead']])}"
    file.save(f"{model.study_id}-{model.pk}.pataka", ContentFile(trained.to_bytes()), save=False)
    ids = dict(model.study.participants.values_list("code", "pk"))
    fields = {"version": model.version, "file": file.name, "result": card, "summary": summary}
    try:
        with transaction.atomic():
            if done := model.end(TrainedModel.Status.DONE, **fields):
                model.visits.add(*training.visits.index.tolist())
                model.people.add(*(ids[code] for code in set(training.table["participant"])))
        kept = done
    finally:
        if not kept:
            file.delete(save=False)
