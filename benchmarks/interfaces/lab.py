"""The files that a lab brings, and the installation that it works in."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.harness import installation
from benchmarks.installation import Cost, make_corpus

VISITS, TASKS, OWN_FEATURES = 3, 2, 200
LENGTHS = {"seconds": 4, "shortest_s": 3}  # a shorter take may be all pause, which `score` refuses
USERNAME, PASSWORD = "researcher", "only for this benchmark's own site"

Timings = Iterator[tuple[str, Cost]]


@dataclass(frozen=True)
class Lab:
    folder: Path
    environment: dict[str, str]

    @classmethod
    def of(cls, recordings: int, folder: Path) -> Self:
        """`main` is a trial of this size. `other` has as many people, with one recording each."""
        people, rng = recordings // (VISITS * TASKS), np.random.default_rng(1)
        _labelled_corpus(folder / "other", people, people, visits=1, seed=2)
        main = _labelled_corpus(folder / "main", people, recordings, visits=VISITS, seed=1)
        main.assign(age=main["age"] + 1).to_csv(folder / "main/corrected.csv", index=False)
        own = pd.DataFrame(rng.normal(size=(recordings, OWN_FEATURES)), main["path"])
        own.add_prefix("own_").to_csv(folder / "own.csv")
        visits = main[["participant", "visit"]].drop_duplicates()
        redcap = visits.set_axis(["record_id", "redcap_event_name"], axis=1)
        items = {f"gad7_{item}": rng.integers(0, 4, len(redcap)) for item in range(1, 8)}
        redcap.assign(**items).to_csv(folder / "redcap.csv", index=False)
        return cls(folder, installation(folder) | {"DJANGO_SUPERUSER_PASSWORD": PASSWORD})


def _labelled_corpus(folder: Path, people: int, recordings: int, **shape: int) -> pd.DataFrame:
    make_corpus(folder, people=people, recordings=recordings, **LENGTHS, **shape)
    table = pd.read_csv(folder / "manifest.csv")
    table = table.assign(
        label=(table["phq9"] > table["phq9"].median()).astype(int),
        age=20 + table["participant"] * 7 % 50,
        arm=np.where(table["participant"] % 4 < 2, "drug", "placebo"),
    )
    table.to_csv(folder / "manifest.csv", index=False)
    return table
