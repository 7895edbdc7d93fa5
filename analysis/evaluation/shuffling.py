"""Labels as they might have fallen by chance, keeping each participant's visits together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation.dataset import Dataset

BATCH_LABELS = 2**21


def observed_and_shuffled(data: Dataset, times: int) -> Iterator[Floats]:
    """Batches of rows of the visits' labels: first the observed ones, and then the shuffles."""
    yield data.labels[None]
    rng, size = np.random.default_rng(data.seed), max(BATCH_LABELS // len(data.labels), 1)
    for start in range(0, times, size):
        yield shuffled_labels(data, min(size, times - start), rng)


def shuffled_labels(data: Dataset, times: int, rng: np.random.Generator) -> Floats:
    """Shuffles x visits.

    Where each person has one label, people swap labels. Where it varies within people, those
    with as many visits swap their whole series, and each series is shuffled too.
    """
    people = pd.factorize(data.visits["participant"], sort=True)[0]
    own = np.empty(people.max() + 1)
    own[people] = data.labels
    if (own[people] == data.labels).all():
        return rng.permuted(np.tile(own, (times, 1)), axis=1)[:, people]
    shuffles = np.empty((times, len(people)))
    by_person, sizes = np.argsort(people, kind="stable"), np.bincount(people)[people]
    for size in np.unique(sizes):
        visits = by_person[sizes[by_person] == size].reshape(-1, size)
        swapped = rng.permuted(np.tile(np.arange(len(visits)), (times, 1)), axis=1)
        shuffles[:, visits] = rng.permuted(data.labels[visits][swapped], axis=2)
    return shuffles
