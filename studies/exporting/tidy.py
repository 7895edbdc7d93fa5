"""The tables of an export. Each column is declared once, with its meaning for the codebook."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from django.db.models import QuerySet

from analysis.features.definitions import define
from analysis.features.inputs import Features, Input
from studies.experiments.models import Run
from studies.experiments.models.trained import VisitScore
from studies.exporting.scope import BATCH, Scope, keys_in
from studies.exporting.sinks import Column, Table
from studies.participants.answers import BACKGROUND, QUESTIONS
from studies.participants.models import Response
from studies.protocols.definition import ConsentChoice
from studies.protocols.scales import scales_of
from studies.recordings.stores import current_features, stored_sets

COLUMNS = {
    "participant": Column(str, "The participant's code"),
    "visit": Column(str, "The visit's name, unique for its participant"),
    "recording": Column(int, "The recording's number, unique in this export"),
    "sex": Column(str, "F or M"),
    "age": Column(float, "Age at the first visit", "years"),
    "site": Column(str, "Where they were recruited"),
    "split": Column(str, "The corpus's own side: train or test"),
    "visit_order": Column(int, "The visit's place among the participant's, from 0"),
    "date": Column(str, "The day of the visit on the participant's calendar, as YYYY-MM-DD"),
    "label": Column(float, "The imported class or, in predictions, the true class or score"),
    "device": Column(str, "The kind of device or microphone"),
    "browser": Column(str, "The browser that the visit began in"),
    "completed_at": Column(str, "When the visit was finished, in UTC"),
    "task": Column(str, "The speaking task"),
    "slot": Column(int, "Which of the task's prompts, from 0"),
    "prompt": Column(str, "What the participant was shown"),
    "start_s": Column(float, "Where the recording starts in its file", "s"),
    "end_s": Column(float, "Where it ends, if before the end of the file", "s"),
    "status": Column(str, "ready, pending or unusable"),
    "problem": Column(str, "Why it could not be analysed"),
    "excluded": Column(str, "Why staff left it out of analyses"),
    "capture": Column(str, "What the browser reported, as JSON, with any Stroop stimuli"),
    "questionnaire": Column(str, "The questionnaire's name, or background, or questions"),
    "item": Column(str, "The item's number or name. A skipped item has no row"),
    "answer": Column(str, "The chosen answer's place from 0 in a questionnaire; else as given"),
    "prorated": Column(int, "1 if the questionnaire's total was scaled up for skipped items"),
    "run": Column(int, "The experiment's number"),
    "system": Column(str, "The system"),
    "version": Column(int, "The model's version"),
    "repeat": Column(int, "The repeat of cross-validation, from 0"),
    "fold": Column(int, "The fold in which the visit was held out, from 0"),
    "score": Column(float, "Higher means a higher class or severity"),
    "predicted": Column(str, "The predicted class or severity"),
    "probability": Column(float, "Of the positive, or of the predicted, class"),
}
PERSON = {"participant": "code"} | {name: name for name in ("sex", "age", "site", "split")}
OF_VISIT = {"participant": "visit__participant__code", "visit": "visit__name"}
COVARIATE = Column(str, "A covariate, as imported or answered")


def tables(scope: Scope) -> Iterator[Table]:
    yield from (_participants(scope), _visits(scope), _recordings(scope))
    if scope.answers:
        yield _answers(scope)
    yield from (_features(scope, need) for need in stored_sets(scope.recordings))
    if scope.predictions:
        yield from (_predictions(scope), _model_scores(scope))


def named(*names: str) -> dict[str, Column]:
    return {name: COLUMNS[name] for name in names}


def score_columns(scope: Scope) -> dict[str, Column]:
    meanings = {
        name: f"{scale.title} total, {scale.lowest:g} to {scale.highest:g}"
        for name, scale in scales_of(scope.study).items()
    }
    meanings |= {"diagnosis": "1 if a clinician made the diagnosis", "score": "The imported score"}
    return {
        name: Column(float, meanings.get(name, "A score"))
        for name in keys_in(scope.visits, "scores")
    }


def covariate_keys(scope: Scope, rows: QuerySet[Any], *columns: str) -> list[str]:
    """Without `date`, which 0.1.0 imported as a covariate, once every such date is a visit's."""
    keys = keys_in(rows, *columns)
    undated = "date" in keys and "date" in keys_in(scope.visits.filter(date=None), "covariates")
    return [key for key in keys if key != "date" or undated]


def covariate_columns(keys: list[str], taken: Any) -> dict[str, Column]:
    """In the order of `keys`. One that has another column's name gets a prefix."""
    return {f"covariate_{key}" if key in taken else key: COVARIATE for key in keys}


def _rows(rows: QuerySet[Any], paths: dict[str, str], *more: str) -> Iterator[tuple[Any, ...]]:
    return rows.values_list(*paths.values(), *more).iterator(BATCH)


def _participants(scope: Scope) -> Table:
    keys, choices = keys_in(scope.people, "covariates"), get_args(ConsentChoice)
    columns = named(*PERSON) | {
        f"consent_{c}": Column(int, "1 if they agreed, where asked") for c in choices
    }

    def rows() -> Iterator[list[Any]]:
        for *own, pk, covariates in _rows(scope.people.order_by("pk"), PERSON, "pk", "covariates"):
            chosen = scope.choices.get(pk, {})
            yield [
                *own,
                *(int(chosen[c]) if c in chosen else None for c in choices),
                *map(covariates.get, keys),
            ]

    return Table("participants", columns | covariate_columns(keys, columns), rows())


def _visits(scope: Scope) -> Table:
    paths = {"participant": "participant__code", "visit": "name", "visit_order": "order"}
    paths |= {name: name for name in ("date", "label", "device", "browser", "completed_at")}
    scores, keys = score_columns(scope), covariate_keys(scope, scope.visits, "covariates")
    stored = _rows(scope.visits.order_by("participant", "order"), paths, "scores", "covariates")
    rows = (
        [*own, *map(totals.get, scores), *map(others.get, keys)] for *own, totals, others in stored
    )
    columns = named(*paths) | scores
    return Table("visits", columns | covariate_columns(keys, columns), rows)


def _recordings(scope: Scope) -> Table:
    own = ("task", "slot", "prompt", "start_s", "end_s", "device", "status", "problem", "excluded")
    paths = {"recording": "pk", **OF_VISIT} | {name: name for name in own}
    stored = _rows(scope.recordings, paths, "capture")
    rows = ([*cells, json.dumps(capture) if capture else None] for *cells, capture in stored)
    return Table("recordings", named(*paths, "capture"), rows)


def _answers(scope: Scope) -> Table:
    paths = OF_VISIT | {"questionnaire": "questionnaire"}
    sent = Response.objects.filter(visit__in=scope.visits).exclude(submitted_at=None).order_by("pk")
    rows = (
        [*own, item, answer, None if own[-1] in (BACKGROUND, QUESTIONS) else int(prorated)]
        for *own, answers, prorated in _rows(sent, paths, "answers", "prorated")
        for item, answer in sorted(answers.items())
    )
    return Table("answers", named(*paths, "item", "answer", "prorated"), rows)


def _features(scope: Scope, need: Input) -> Table:
    paths = {"recording": "recording"} | {
        key: f"recording__{path}" for key, path in OF_VISIT.items()
    }
    paths["task"] = "recording__task"
    current = current_features(need).filter(recording__in=scope.recordings).order_by("recording")
    keys = keys_in(current[:1], "values")
    rows = ([*own, *map(values.get, keys)] for *own, values in _rows(current, paths, "values"))
    columns = named(*paths) | {key: _feature_column(need, key) for key in keys}
    return Table("quality" if need.name == "quality" else f"features_{need.name}", columns, rows)


def _feature_column(need: Input, name: str) -> Column:
    if not isinstance(need, Features):
        return Column(float, "As imported", feature_set=f"{need.name}, imported")
    unit, meaning = define(name, need.name, need.version) or ("", "Not documented by its set")
    return Column(float, meaning, unit, f"{need.name}, version {need.version}")


def _predictions(scope: Scope) -> Table:
    from studies.experiments.steps import predictions

    shown = ["participant", "visit", "repeat", "fold", "label", "score", "predicted"]

    def rows() -> Iterator[list[Any]]:
        codes = set(scope.people.values_list("code", flat=True))
        done = scope.study.runs.filter(status=Run.Status.DONE).defer("result")
        for run in done.order_by("pk").iterator(1):
            table = predictions(run)[shown]
            for row in table[table["participant"].isin(codes)].itertuples(index=False):
                yield [run.pk, run.system, *row]

    return Table("predictions", named("run", "system", *shown), rows())


def _model_scores(scope: Scope) -> Table:
    paths = OF_VISIT | {"system": "model__system", "version": "model__version"}
    paths |= {name: name for name in ("score", "predicted", "probability")}
    scores = VisitScore.objects.filter(visit__in=scope.visits).exclude(score=None).order_by("visit")
    return Table("model_scores", named(*paths), _rows(scores, paths))
