"""Training a model to keep, and judging it on the reserve: people whom no version trains on."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from sklearn import clone

from analysis.errors import Refused
from analysis.evaluation import comparisons, results, splits
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.folds import score_fold, sides
from analysis.evaluation.splits import Fold
from analysis.evaluation.system import System
from analysis.features.inputs import stamps
from analysis.systems.stored import AudioHashes, Model

SHARE = 0.2


def divide(data: Dataset, reserved: Mapping[str, bool]) -> Fold:
    """Split into training and reserve. People in `reserved` keep their side.

    Each class, or quarter of a severity, stays as near to a fifth in reserve as newcomers allow.
    """
    labels = data.visits.groupby("participant")["label"].mean()
    strata = labels.round() if data.classes else np.ceil(labels.rank(pct=True) * 4)
    side = {person: reserved[person] for person in strata.index if person in reserved}
    seen = Counter(strata[person] for person in side)
    kept = Counter(strata[person] for person in side if side[person])
    for person in splits.stratified_order(data, [data.seed, len(side)]):
        if person not in side:
            stratum = strata[person]
            seen[stratum] += 1
            side[person] = kept[stratum] < round(seen[stratum] * SHARE)
            kept[stratum] += side[person]
    train, test = (tuple(sorted(p for p in side if side[p] == held)) for held in (False, True))
    fold = Fold(0, 0, train, test)
    try:
        splits.check(data, [fold])
    except Refused as reason:
        counted = f"Of {len(side)} participants, {len(test)} are kept in reserve as the test set."
        raise Refused(f"{counted} {reason}") from reason
    return fold


def train(
    system: System,
    data: Dataset,
    fold: Fold,
    info: results.RunInfo,
    comparator: Model | None = None,
) -> Model:
    """Fit on the fold's training side. The card has that very model's figures on the reserve.

    With a `comparator`, which must not have trained on the reserve either, it has their difference.
    """
    training, reserve = sides(data, fold)
    fitted = clone(system).fit(training)
    result = score_fold(fitted, training, reserve, fold)
    card = results.summarise(data, [result], info) | {
        "exclusions": Counter(row["reason"] for row in info.exclusions).most_common(),
        "balance": splits.balance(data, [fold]),
        "trained_on": {"participants": len(fold.train), "visits": len(training.visits)},
        "tasks": sorted(set(training.table["task"])),
        "stamps": stamps(system.needs),
        "inputs": [need.to_json() for need in system.needs],
        "rival": None,
    }
    if comparator:
        held = results.held_out(data, [result])
        theirs = comparator.system.decision_function(reserve)
        name = comparator.card["system"]
        card["rival"] = {
            "name": name,
            "metrics": held.estimates(theirs),
            "comparisons": comparisons.paired(held, np.array(result.scores), {name: theirs}),
        }
    hashes = AudioHashes.of(training.table["sha256"]) if "sha256" in training.table else None
    return Model(fitted, card, hashes)
