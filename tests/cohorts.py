"""Made-up datasets whose truth is known."""

import numpy as np
import pandas as pd

from analysis.evaluation.dataset import Dataset
from analysis.evaluation.tuned_linear import TunedLinear
from analysis.models.columns import Columns


class OnNumbers(TunedLinear):
    needs = ("numbers",)

    def choose(self, source, rate):
        return Columns().fit(source)


def cohort(*, people=60, effect=0.0, takes=3, width=10, seed=0, **columns):
    """Each speaker has an offset of their own, and class 1 is `effect` higher on `x0`."""
    rng = np.random.default_rng(seed)
    labels = np.arange(people) % 3 == 0
    table = pd.DataFrame({
        "participant": [f"p{n:03}" for n in range(people)],
        "label": labels,
        "sex": rng.choice(["F", "M"], people),
        "age": rng.uniform(20, 70, people),
        "device": rng.choice(["phone", "laptop"], people),
        **columns,
    })  # fmt: skip
    speakers = rng.normal(size=(people, width))
    speakers[:, 0] += effect * table["label"]
    numbers = speakers.repeat(takes, axis=0) + rng.normal(0, 0.5, (people * takes, width))
    inputs = {"numbers": pd.DataFrame(numbers).add_prefix("x")}
    return Dataset.of(table.loc[table.index.repeat(takes)], inputs, seed=seed)
