"""Making sure that recordings have their inputs, and loading them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from django.db.models import QuerySet

from analysis.errors import Refused
from analysis.features import EXTRACTORS, STANDARD_SETS
from analysis.features.inputs import Input, Need, prepare, resolve
from studies.jobs.queue import CRASHED, enqueue_many
from studies.recordings.computing import UNREADABLE, compute_inputs, lacking
from studies.recordings.jobs import analyse
from studies.recordings.models import ImportedSet, Recording
from studies.recordings.stores import IDS_PER_QUERY, STORES

Recordings = QuerySet[Recording] | Iterable[int]
LOADED_AT_ONCE = 500  # as dicts, a large study's values would take ten times the memory
FILES_NAMED = 20


def ensure_inputs(
    recordings: Recordings,
    needs: Iterable[Need] = STANDARD_SETS,
    *,
    group: str = "",
    then: tuple[Callable[..., Any], Sequence[Any]] | None = None,
    queue: str = "heavy",
    send: bool = True,
    retry: bool = False,
) -> int:
    """Queue a job for each recording that lacks any of these inputs, and `then` after them all.

    Gives their number. A recording that crashed its workers is taken only with `retry`.
    """
    wanted, parts = [resolve(need) for need in needs], list(_querysets(recordings))
    _check_imported(parts[:1], wanted)
    tried = parts if retry else [part.exclude(problem__endswith=CRASHED) for part in parts]
    ids = [pk for part in tried for pk in lacking(part, wanted)]
    asked = [need.to_json() for need in wanted if need.computable]
    arguments = [(pk, asked) for pk in ids]
    enqueue_many(analyse, arguments, group=group, then=then, queue=queue, send=send)
    return len(ids)


def check_installation(recordings: QuerySet[Recording], needs: Sequence[Need]) -> None:
    """Refuse if any of these recordings lacks an input as its audio or some weights are missing."""
    ids = lacking(recordings.filter(problem__contains=UNREADABLE), needs)
    found = [row for part in _querysets(ids) for row in part.values_list("name", "problem")]
    files = [
        f"{name} ({problem.partition(f'{UNREADABLE}: ')[2].rstrip('.')})" for name, problem in found
    ]
    if files:
        more = f"; and {len(files) - FILES_NAMED} more" if len(files) > FILES_NAMED else ""
        raise Refused(
            f"The stored audio of {len(files)} of the study's recordings is missing or unreadable: "
            f"{'; '.join(files[:FILES_NAMED])}{more}. `pataka verify` lists every such file. Put "
            "them back from a backup, or exclude those recordings."
        )
    if needs and lacking(recordings, needs):
        prepare(needs)


def load_input(need: Need, ids: Sequence[int]) -> Any:
    """One input of these recordings, row for row, in the form that a dataset holds."""
    need = resolve(need)
    if need.storage != "values" or not ids:
        return need.stack(_values(need, ids))
    import pandas as pd

    tables = (
        need.stack(_values(need, some)) for some in batched(ids, LOADED_AT_ONCE, strict=False)
    )
    return pd.concat(tables, ignore_index=True)


def _values(need: Input, ids: Sequence[int]) -> list[Any]:
    """Whatever an upgrade or a lost cache file has left missing is computed here and now."""
    found = _derived(need, ids)
    store = STORES[need.storage]
    found |= store.load(need, [pk for pk in ids if pk not in found])
    for pk in ids:
        if pk not in found:
            compute_inputs([pk], [need])
            found |= store.load(need, [pk])
        if pk not in found:
            raise Refused(
                f"A recording has no values of {need}. It may have been erased, or left out of a "
                "new import, since this work began. Start it again."
            )
    return [found[pk] for pk in ids]


def _derived(need: Input, ids: Sequence[int]) -> dict[int, Any]:
    if not need.requires:
        return {}
    lengths = (row for part in _querysets(ids) for row in part.values_list("pk", "duration_s"))
    short = [pk for pk, seconds in lengths if (seconds or 0) <= need.derived_up_to_s]
    required = zip(short, *(_values(each, short) for each in need.requires), strict=True)
    return {pk: need.derive(*values) for pk, *values in required}


def _querysets(recordings: Recordings) -> Iterator[QuerySet[Recording]]:
    if isinstance(recordings, QuerySet):
        yield recordings
    else:
        ids = sorted({int(pk) for pk in recordings})
        for some in batched(ids, IDS_PER_QUERY, strict=False):
            yield Recording.objects.filter(pk__in=some)


def _check_imported(parts: Sequence[QuerySet[Recording]], needs: Sequence[Input]) -> None:
    """Refuse the name of a set that is neither built in nor imported into these studies."""
    names = {need.name for need in needs if not need.computable}
    for part in parts if names else ():
        sets = ImportedSet.objects.filter(study__in=part.values("visit__participant__study"))
        own = sorted(sets.values_list("name", flat=True))
        if unknown := names.difference(own):
            choices = ", ".join([*EXTRACTORS, *own])
            raise Refused(f"There is no feature set “{min(unknown)}”. Choose from {choices}.")
