"""A system made of other systems."""

import math
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from sklearn import clone

from analysis.arrays import Floats
from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.folds import FoldResult
from analysis.evaluation.system import System, selection_score
from analysis.evaluation.wording import listed
from analysis.features.inputs import Input
from analysis.models.fusion import Priors, Rule, ScoreFusion, Weighting
from analysis.models.state import storable


@storable("fusion", "parts_", "combiner_", "decision_")
class Fusion(System):
    """Fits each part on the same folds and combines their standardised scores."""

    def __init__(
        self, parts: dict[str, System], rule: Weighting = "equal", priors: Priors = 1.0
    ) -> None:
        self.parts = parts
        self.priors = priors
        self.rule = rule

    @property
    def needs(self) -> tuple[Input, ...]:
        parts = self.parts or self.parts_  # a model file keeps only the fitted ones
        return tuple(dict.fromkeys(need for part in parts.values() for need in part.needs))

    def check(self, data: Dataset) -> None:
        for part in self.parts.values():
            part.check(data)

    def seconds_per_fold(self, data: Dataset) -> float:
        return sum(part.seconds_per_fold(data) for part in self.parts.values())

    def describe(self, severity: bool) -> str:
        alike: dict[str, list[System]] = {}
        for name, part in self.parts.items():
            alike.setdefault(part.model_text(severity) or name, []).append(part)
        sentences = [
            f"{len(parts)} models each had their own features: "
            f"{'; '.join(f'({n}) {p.features_text()}' for n, p in enumerate(parts, 1))}. {text}"
            if len(parts) > 1
            else parts[0].describe(severity)
            for text, parts in alike.items()
        ]
        rule = rule_text(self.rule, severity, self.criterion_text(severity))
        if isinstance(self.priors, tuple):
            rule += f", times {listed(f'{prior:g}' for prior in self.priors)}"
        return " ".join([*sentences, f"The scores of {listed(self.parts)} were {rule}."])

    @property
    def criterion(self) -> Any:  # type: ignore[override]
        return next(iter(self.parts.values())).criterion

    def learn(self, data: Dataset) -> Floats:
        self.parts_ = {name: clone(part).fit(data) for name, part in self.parts.items()}
        inner = np.stack([part.inner_ for part in self.parts_.values()])
        self.combiner_ = ScoreFusion(self.rule, len(data.classes), self.priors).fit(
            inner, partial(selection_score, data, criterion=self.criterion)
        )
        self.tried_ = self.combiner_.tried_
        for (name, part), weight in zip(self.parts_.items(), self.combiner_.weights_, strict=True):
            self.merge_notes(name, part, weight=weight)
            if self.rule in ("tuned", "inverse-error"):
                self.choices_[f"{name}: weight"] = round(float(weight), 2)
        return self.combiner_.transform(inner)

    def part_scores(self, data: Dataset) -> dict[str, Floats]:
        """Its parts' scores, and then those of their own parts."""
        within = {
            f"{name}: {inner}": scores
            for name, part in self.parts_.items()
            for inner, scores in part.part_scores(data).items()
        }
        return self._scores(data) | within

    def _scores(self, data: Dataset) -> dict[str, Floats]:
        return {name: part.decision_function(data) for name, part in self.parts_.items()}

    def raw_scores(self, data: Dataset) -> Floats:
        return self.combiner_.transform(np.stack(list(self._scores(data).values())))


def fused(parts: dict[str, System], rule: str, option: str) -> Fusion:
    """Fuse by a rule as a user typed it: its name, or a weight for each part."""
    if rule in get_args(Rule):
        return Fusion(parts, rule)  # type: ignore[arg-type]
    try:
        weights = tuple(map(float, rule.split(",")))
    except ValueError:
        weights = ()
    if len(weights) != len(parts) or min(weights) < 0 or not 0 < sum(weights) < math.inf:
        raise Refused(
            f"{option} cannot be “{rule}”. Choose from {', '.join(get_args(Rule))}, or give a "
            f"weight of 0 or more to each of {listed(parts)}, with commas between."
        )
    return Fusion(parts, weights)


def rule_text(rule: Weighting, severity: bool, criterion: str) -> str:
    """How scores were fused, to follow "The scores were"."""
    averaged = "averaged" if severity else "standardised and averaged"
    if isinstance(rule, tuple):
        return f"{averaged} with the fixed weights {listed(f'{w / sum(rule):.3g}' for w in rule)}"
    if rule == "vote" and not severity:
        return "fused by majority vote"
    weights = {
        "tuned": f"weights tuned by {criterion} in the inner folds",
        "merit": "weights that grew with each one's accuracy in the inner folds",
        "inverse-error": "weights inversely proportional to each one's squared error in the inner "
        "folds",
    }
    return f"{averaged} with {weights.get(rule, 'equal weights')}"


class Replayed(System):
    """Gives a finished run's stored scores for one fold, so that runs fuse without retraining."""

    needs = ()

    def __init__(self, outcome: FoldResult) -> None:
        self.outcome = outcome

    def learn(self, data: Dataset) -> Floats:
        done = self.outcome
        self.choices_, self.drivers_, self.tried_ = done.choices, done.drivers, done.tried
        return pd.DataFrame(done.inner, done.inner_visits).reindex(data.visits.index).to_numpy()

    def raw_scores(self, data: Dataset) -> Floats:
        scores = pd.DataFrame(self.outcome.scores, self.outcome.visits)
        return scores.reindex(data.visits.index).to_numpy()
