"""Starting a run of a system, a fusion or a validation. Each is refused before any work if bad."""

from collections.abc import Callable, Sequence

from django.db import transaction

from analysis.features.inputs import prepare
from analysis.systems.stored import Model
from pataka.installation import cores
from studies.experiments import planning, steps, validation
from studies.experiments.jobs import runs as jobs
from studies.experiments.models import Run
from studies.experiments.selection import known_table, with_background
from studies.recordings.extraction import ensure_inputs

SLOW_MINUTES = 3


def start(
    run: Run, *, send: bool = True, if_slow: Callable[[str], object] = lambda forecast: None
) -> Run:
    """Save a new run and queue its work.

    `if_slow` is first told how long a slow search will take, and may raise to stop it.
    """
    system, draft = planning.system_of(run), planning.of_system(run, known_table(run.study))
    if (minutes := draft.experiment().forecast_s(system) / 60 / cores()) >= SLOW_MINUTES:
        if_slow(f"This search will take about {minutes:.0f} minutes on {cores()} cores.")
    if not send:  # a command fetches weights itself, with a progress bar
        prepare(system.needs)
    with transaction.atomic():
        run.save()
        needs, then = with_background(system.needs), (jobs.plan, [run.pk])
        ensure_inputs(steps.recordings(draft), needs, group=run.group, then=then, send=send)
    return run


def start_fusion(run: Run, parts: Sequence[Run], *, send: bool = True) -> Run:
    run.system = Run.FUSION
    plan = planning.of_fusion(run, parts)
    run.plan = plan.dump()
    with transaction.atomic():
        run.save()
        run.parts.set(parts)
        needs, then = steps.needs(run, plan), (jobs.divide, [run.pk, len(plan.folds)])
        ensure_inputs(steps.recordings(plan), needs, group=run.group, then=then, send=send)
    return run


def start_validation(run: Run, model: Model, *, send: bool = True) -> Run:
    """Save a validation and queue its extraction.

    A job completes it if `run.validated` is stored here. For a model that came as a file, the
    caller runs the jobs and then `validation.complete`.
    """
    run.system, run.split = model.card["system"][:50], Run.EXTERNAL
    cohort = validation.select(run, model, known_table(run.study))
    if not send:
        prepare(model.needs)
    with transaction.atomic():
        run.save()
        then = (jobs.validate, [run.pk]) if run.validated else None
        ids, needs = cohort.data.table["recording_id"], with_background(model.needs)
        ensure_inputs(ids, needs, group=run.group, then=then, send=send)
    return run
