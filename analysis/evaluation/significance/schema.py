"""The schema of a significance result, which is stored as `result.json`."""

from typing import NotRequired, TypedDict

from analysis.documents import Document
from analysis.evaluation.schema import Association, Background, Exclusion, Finding

EVERYONE = "all"


class Definition(TypedDict):
    unit: str
    definition: str


class FeatureAnalysis(Document):
    """What the results of significance and of change share."""

    headline: str = ""
    findings: list[Finding] = []
    set: str
    study: str
    synthetic: bool
    where: list[str] = []
    counts: dict[str, int]
    definitions: dict[str, Definition] = {}
    exclusions: list[Exclusion]
    command: str
    seed: int
    versions: dict[str, str]

    def unit(self, feature: str) -> str:
        return self.definitions[feature]["unit"] if feature in self.definitions else ""


class Row(TypedDict):
    """A row of `significance.csv`. Format 1 has no adjusted effects."""

    feature: str
    group: str
    test: str
    n: int
    effect: float | None
    low: float | None
    high: float | None
    p: float | None
    q: float | None
    measure: str
    median_0: float | None
    median_1: float | None
    medians_in: str
    untestable: str
    pooled_p_overstates: NotRequired[float | None]
    adjusted_effect: NotRequired[float | None]
    adjusted_low: NotRequired[float | None]
    adjusted_high: NotRequired[float | None]
    adjusted_p: NotRequired[float | None]
    adjusted_q: NotRequired[float | None]


class Adjustment(TypedDict):
    """The regression that stands beside a family's rank tests."""

    covariates: list[str]
    inseparable_from: list[str]  # if any, nothing was estimated
    per: str  # what an effect is for, as in "per point of PHQ-9"
    within: bool  # whether effects rest on people's own changes alone
    participants: int
    visits: int
    tested: int
    survived: int
    spreads: dict[str, float]  # the standard deviations of the features that are drawn


class Distribution(TypedDict):
    labels: list[float]
    values: list[float]


class Family(TypedDict):
    """The tests that were corrected together."""

    group: str
    test: str
    measure: str
    question: str
    classes: list[str]
    participants: int
    by_class: list[int]
    tested: int
    survived: int
    notes: list[str]
    percentiles: bool
    distributions: dict[str, Distribution]
    adjustment: Adjustment | None


class SignificanceResult(FeatureAnalysis):
    noun = "significance result"
    upgrades = (
        lambda old: old | {"families": [each | {"adjustment": None} for each in old["families"]]},
    )

    rule: str
    varying_score: str = ""  # the name of the label's scale, if it varies within people
    confounders: dict[str, Association]
    background: Background | None = None
    families: list[Family]
    columns: list[str]
    rows: list[Row]

    def rows_of(self, family: Family, by: str = "p") -> list[Row]:
        """The family's rows that have a value in the column `by`, the smallest first."""
        key = family["group"], family["test"]
        rows = [row for row in self.rows if (row["group"], row["test"]) == key]
        known = [(p, row) for row in rows if isinstance(p := row.get(by), float)]
        return [row for _, row in sorted(known, key=lambda pair: pair[0])]

    @property
    def summary(self) -> str:
        main = self.families[0]
        counts = main["adjustment"] or main
        if main["adjustment"] and main["adjustment"]["inseparable_from"]:
            return "Confounded: nothing is claimed"
        return f"{counts['survived']} of {counts['tested']} significant after correction"
