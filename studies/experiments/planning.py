"""The choice of a run's recordings and folds."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import cohorts, first_visit, splits
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.engine import Experiment
from analysis.evaluation.results import RunInfo
from analysis.evaluation.splits import Fold
from analysis.evaluation.system import System
from analysis.evaluation.wording import listed
from analysis.features.inputs import stamps
from analysis.systems import SYSTEMS
from studies.access.models import Study
from studies.experiments.documents import PartitionFolds, Plan
from studies.experiments.models import Partition, Run
from studies.experiments.selection import with_background, with_enrolment

OUTSIDE = "its participant is not in the partition"
FUSION_RULES = {
    "equal": "the mean of their standardised scores",
    "tuned": "a sum of their standardised scores, weighted by the inner out-of-fold scores",
    "vote": "majority vote",
}


def system_of(run: Run) -> System:
    return SYSTEMS.named(run.system).system(run.options)


def partition_named(study: Study, split: str) -> Partition | None:
    """The partition that a split names, or None for one of the schemes."""
    if split in splits.SCHEMES:
        return None
    if partition := study.partitions.filter(name=split).first():
        return partition
    known = [*splits.SCHEMES, *study.partitions.values_list("name", flat=True)]
    raise Refused(f"There is no split “{split}”. Choose from {', '.join(known)}.")


def of_system(run: Run, table: pd.DataFrame) -> Plan:
    """Plan a run on this table. Sets the run's partition, its whole criteria and its hash."""
    run.repeats = run.repeats or SYSTEMS.named(run.system).repeats
    settled, excluded = tuple[str, ...](), {}
    run.partition = run.partition or partition_named(run.study, run.split)
    if partition := run.partition:
        if run.label not in ("", partition.label, f"change:{partition.label}"):
            raise Refused(
                f"Partition {partition} is balanced for {partition.label}, not {run.label}."
            )
        stored, settled = PartitionFolds.load(partition.folds), partition.criteria.where
        excluded[OUTSIDE] = ~table["participant"].isin(stored.participants)
        run.label = run.label or partition.label
    select = first_visit.select if run.from_first_visit else cohorts.select
    cohort = select(
        table, label=run.label, where=run.where, settled=settled, excluded=excluded, seed=run.seed
    )
    run.criteria, data, system = cohort.criteria, cohort.data, system_of(run)
    if partition:
        present = set(data.table["participant"])
        folds, described = [fold.among(present) for fold in stored.folds], stored.described
        folds = [fold for fold in folds if fold.test] or folds
    else:
        sizes = {"repeats": run.repeats, "percent": run.test_percent}
        folds, described = splits.by_scheme(data, run.split, **sizes)
    splits.check(data, folds)
    system.check(data)
    if run.from_first_visit:
        first_visit.check(system)
    run.folds_hash = folds_hash(run.label, data, folds)
    info = replace(
        run_info(run, _command(run)),
        method=SYSTEMS[run.system].describe(run.options, severity=not data.classes),
        split=described,
        exclusions=cohort.exclusions,
        flow=with_enrolment(cohort, run.study).flow,
    )
    planned = Experiment(data, folds, info, run.optimism, run.shuffles, run.leave_session_out)
    return Plan.of(planned, cohort.first_visits, stamps(with_background(system.needs)))


def of_fusion(run: Run, parts: Sequence[Run]) -> Plan:
    """Plan a fusion, over every visit that any part scored in the folds that they all have.

    Gives the run its parts' split and shared criteria.
    """
    if len(parts) < 2 or any(part.status != Run.Status.DONE for part in parts):
        raise Refused("A fusion needs at least two finished runs.")
    if any(part.split == Run.EXTERNAL for part in parts):
        raise Refused("A validation trains nothing, so it cannot be part of a fusion.")
    if len({part.from_first_visit for part in parts}) > 1:
        raise Refused("Only some of these runs measure change from the first visit.")
    plans = [Plan.load(part.plan) for part in parts]
    data, folds = shared(plans)
    splits.check(data, folds)
    fewest, plan = min(zip(parts, plans, strict=True), key=lambda pair: len(pair[1].folds))
    for name in ("split", "partition", "repeats", "seed", "from_first_visit"):
        setattr(run, name, getattr(fewest, name))
    run.criteria = fewest.criteria.shared_with(*(part.criteria for part in parts))
    run.folds_hash = folds_hash(run.label, data, folds)
    rule, others = run.options["weights"], [each.info for each in plans]
    named = listed([f"{p} ({p.criteria})" if p.where else str(p) for p in parts])
    methods = " ".join(dict.fromkeys(info.method for info in others))
    command = ["fuse", *(str(part.pk) for part in parts), "--study", run.study.slug]
    in_each = ({tuple(row.values()) for row in info.exclusions} for info in others)
    in_all = set.intersection(*in_each)
    info = replace(
        run_info(run, [*command, "--weights", rule]),
        method=f"{methods} These systems, {named}, were fused by {FUSION_RULES[rule]}.",
        split=plan.info.split,
        exclusions=[row for row in plan.info.exclusions if tuple(row.values()) in in_all],
        flow=plan.info.flow if all(o.flow == plan.info.flow for o in others) else [],
    )
    firsts = [pd.DataFrame(each.first_visits) for each in plans if each.first_visits]
    first_visits = Dataset(_union(firsts)) if firsts else None
    planned = Experiment(replace(data, seed=run.seed), folds, info)
    return Plan.of(planned, first_visits, stamps(with_background(())))


def shared(plans: Sequence[Plan]) -> tuple[Dataset, list[Fold]]:
    """All these runs' recordings, and the folds that they have in common, or a refusal."""
    datasets = [plan.experiment().data for plan in plans]
    table = _union([data.table for data in datasets])
    labels = pd.concat(data.visits["label"] for data in datasets).groupby(level=0).nunique()
    if len({plan.info.criteria.label for plan in plans}) > 1 or (labels > 1).any():
        raise Refused("These runs have different labels, or the labels changed between them.")
    people = (set(data.table["participant"]) for data in datasets)
    folds = ([f.among(own) for f in plan.folds] for plan, own in zip(plans, people, strict=True))
    return replace(datasets[0], table=table), splits.shared(*folds)


def folds_hash(label: str, data: Dataset, folds: Sequence[Fold]) -> str:
    """Equal for runs whose first repeat tests the same visits, with the same labels and folds."""
    number = {person: fold.number for fold in folds if fold.repeat == 0 for person in fold.test}
    visits = data.visits[["participant", "label"]].itertuples()
    tested = sorted((int(pk), float(value), number[p]) for pk, p, value in visits if p in number)
    return hashlib.sha256(json.dumps([label, tested]).encode()).hexdigest()


def run_info(run: Run, command: list[str]) -> RunInfo:
    settings = {"options": dict(sorted(run.options.items()))}
    return RunInfo(
        system=run.system,
        study=run.study.name,
        synthetic=run.study.synthetic,
        command=shlex.join(["pataka", *command, "--out", "report"]),
        criteria=run.criteria,
        settings=settings | ({"from_first_visit": True} if run.from_first_visit else {}),
    )


def _union(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables).drop_duplicates("recording_id").reset_index(drop=True)
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))


def _command(run: Run) -> list[str]:
    given = [("study", run.study.slug), ("system", run.system), ("label", run.label)]
    given += [("option", f"{name}={value}") for name, value in sorted(run.options.items())]
    given += [("where", condition) for condition in run.where] + [("split", run.split)]
    numbers = {
        "repeats": run.repeats * (run.split == "cv"),
        "test-percent": run.test_percent * (run.split == "holdout"),
        "shuffles": run.shuffles,
        "seed": run.seed,
    }
    given += [(name, str(number)) for name, number in numbers.items() if number]
    switches = ("from_first_visit", "optimism", "leave_session_out")
    return [
        "experiment",
        *(word for name, value in given for word in (f"--{name}", value)),
        *(f"--{name.replace('_', '-')}" for name in switches if getattr(run, name)),
    ]
