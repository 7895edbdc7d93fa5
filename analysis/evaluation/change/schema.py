"""The schema of a change analysis's result, which is stored as `result.json`."""

from typing import Literal, TypedDict

from analysis.evaluation.schema import Estimate
from analysis.evaluation.significance.schema import FeatureAnalysis

WITHIN, BETWEEN, TIME = "within", "between", "time"
GROUP_BY_TIME, RESPONSE_BY_TIME = "group_by_time", "response_by_time"


class Effect(TypedDict):
    feature: str
    effect: str
    estimate: float | None
    low: float | None
    high: float | None
    p: float | None
    q: float | None
    n: int
    group: str  # which is compared with the first, in an effect that is by time


class Reliability(TypedDict):
    feature: str
    kind: str
    task: str
    icc: float | None
    low: float | None
    high: float | None
    sdc: float | None
    n: int


class Line(TypedDict):
    """A group's mean at each visit."""

    times: list[float]
    means: list[Estimate]


class Grouping(TypedDict):
    """Groups whose courses are compared, with their sizes. The first is the reference."""

    sizes: dict[str, int]
    score: dict[str, Line]  # by group
    features: dict[str, dict[str, Line]]  # by feature and group: the change since the first visit


class Changes(TypedDict):
    """Each person's last visit minus their first, without their codes or their order."""

    score: list[float]
    feature: list[float]


class ChangeResult(FeatureAnalysis):
    noun = "change analysis"

    outcome: str
    by: str
    time_unit: Literal["week", "visit"]
    covariates: list[str]
    inseparable: dict[str, list[str]]  # the effects that were not estimated, and what hides each
    background: dict[str, float] = {}  # the effects that the background shows too, each with its p
    effects: list[Effect]
    spreads: dict[str, float]  # each feature's standard deviation over visits
    groups: Grouping
    responders: Grouping | None
    changes: dict[str, Changes]
    tolerance: float  # how far a score may move while it counts as stable
    reliability: list[Reliability]

    def tested(self, effect: str) -> list[Effect]:
        """The estimates of one effect, the smallest p first."""
        rows = [row for row in self.effects if row["effect"] == effect and row["p"] is not None]
        return sorted(rows, key=lambda row: row["p"] or 0)

    def significant(self, effect: str) -> list[Effect]:
        return [row for row in self.tested(effect) if (row["q"] or 0) < 0.05]

    def reference(self, effect: str) -> str:
        """The group that the others are compared with, in an effect that is by time."""
        grouping = self.responders if effect == RESPONSE_BY_TIME else None
        return next(iter((grouping or self.groups)["sizes"]))

    @property
    def summary(self) -> str:
        if not (tested := self.tested(WITHIN)):
            return "No effect within people could be estimated"
        return f"{len(self.significant(WITHIN))} of {len(tested)} moved with the score"
