"""Partitions: drawn from who is in the study now, then frozen."""

from dataclasses import asdict
from typing import Any

from django.utils import timezone

from analysis.evaluation import splits
from analysis.evaluation.cohorts import select
from analysis.evaluation.splits import Fold
from studies.experiments.models import Partition
from studies.experiments.tables import recordings_table

FORMAT = 1


def draw(partition: Partition) -> Partition:
    """Deal the cohort's participants and save, or refuse if the folds could not be used."""
    rules: dict[str, Any] = {
        "label": partition.label,
        "where": partition.where,
        "seed": partition.seed,
    }
    cohort = select(recordings_table(partition.study), **rules)
    sizes = {
        "folds": partition.fold_count,
        "repeats": partition.repeats,
        "percent": partition.test_percent,
    }
    folds, described = splits.by_scheme(cohort.data, partition.scheme, **sizes)
    splits.check(cohort.data, folds)
    partition.label = cohort.rule
    partition.folds = {"format": FORMAT, "described": described, "folds": [*map(asdict, folds)]}
    partition.balance = splits.balance(cohort.data, folds)
    partition.save()
    return partition


def freeze(partition: Partition) -> None:
    Partition.objects.filter(pk=partition.pk, frozen_at=None).update(frozen_at=timezone.now())


def folds_of(partition: Partition) -> list[Fold]:
    return [Fold(**fold) for fold in partition.folds["folds"]]
