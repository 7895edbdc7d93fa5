"""The schema of an experiment's result, which is stored as `result.json`, and of a model's card."""

from typing import Any, Literal, NotRequired, TypedDict

from pydantic import ConfigDict, Field

from analysis.documents import Document
from analysis.evaluation.criteria import Criteria


class Estimate(TypedDict):
    """A value and its 95% interval. All three are None where the value is undefined."""

    value: Any
    low: Any
    high: Any


Metrics = dict[str, Estimate]
Lead = Literal["auc", "mae"]
UNDEFINED = Estimate(value=None, low=None, high=None)


class Finding(TypedDict):
    code: str
    message: str


class Exclusion(TypedDict):
    participant: str
    visit: str
    recording: str
    reason: str


class FlowStep(TypedDict):
    """What remains after one step of choosing the cohort. None is not counted."""

    step: str
    participants: int
    visits: int | None
    recordings: int | None


class Settings(TypedDict, total=False):
    system: str
    label: str
    where: list[str]
    options: dict[str, Any]
    from_first_visit: bool


class GroupSize(TypedDict):
    participants: int
    by_class: list[int]


class Counts(TypedDict):
    participants: int
    visits: int
    recordings: int
    held_out: GroupSize
    repeats: int
    folds: int
    configurations_per_fold: int


class Comparison(TypedDict):
    """The paired gain in the lead metric over another system. Above 0 is better."""

    against: str
    gain: Estimate
    p: float


class AddedValue(TypedDict):
    """The lead metric of a baseline, of that baseline with speech, and their paired difference."""

    alone: Estimate
    with_speech: Estimate
    gain: Estimate
    p: float


class Background(TypedDict):
    """Whether what is heard where nobody speaks predicts the label."""

    p: float
    confounded: bool
    lead: Lead
    alone: Estimate | None
    added_value: AddedValue | None


class Association(TypedDict):
    share: float  # of the label's variance
    p: float


class Permutation(TypedDict):
    shuffles: int
    as_good: int
    p: float


class RocCurve(TypedDict):
    false: list[float]
    true: list[float]


class CalibrationPoint(TypedDict):
    predicted: float
    observed: Estimate


class NetBenefit(TypedDict):
    threshold: float
    system: Estimate
    everyone: float


class Scatter(TypedDict):
    observed: list[float]
    predicted: list[float]


class PredictiveValues(TypedDict):
    prevalence: float
    positive: Estimate
    negative: Estimate


class Subgroup(GroupSize):
    by: str
    level: str
    metrics: Metrics


class Gap(TypedDict):
    """A subgroup that does much worse than everyone. It is `clear` if chance cannot explain it."""

    subgroup: str
    metric: str
    value: float
    overall: float
    clear: bool


class Summary(TypedDict):
    """Numbers have a mean and a standard deviation, and categories have counts."""

    n: int
    missing: int
    mean: float | None
    sd: float | None
    counts: dict[str, int]


class Characteristic(TypedDict):
    """A row of Table 1."""

    name: str
    unit: Literal["participants", "recordings"]
    overall: Summary
    by_class: list[Summary]


class Driver(TypedDict):
    feature: str
    weight: float
    folds: float
    unit: NotRequired[str]
    definition: NotRequired[str]


class Choice(TypedDict):
    choice: str
    folds: list[tuple[str, int]]


class Balance(TypedDict):
    columns: list[str]
    rows: list[list[Any]]


class Difference(TypedDict):
    """One characteristic in a model's own study and in the study that it is validated on."""

    name: str
    development: Summary
    validation: Summary
    large: bool


class Validation(TypedDict):
    """What an external validation knows of the study that the model was developed on."""

    study: str
    label: str
    tasks: list[str]
    metrics: Metrics
    differences: list[Difference]
    overlap: int | None  # participants left out because the model trained on their audio


class Performance(Document):
    """What a result and a card share. Fields with a default are absent from the oldest ones."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    system: str
    method: str
    split: str
    study: str
    synthetic: bool
    command: str
    test_set_uses: int = Field(alias="looks")
    settings: Settings
    classes: list[str]
    target: str
    lead: Lead
    counts: Counts
    flow: list[FlowStep] = []
    population: list[Characteristic] = []
    metrics: Metrics
    baselines: dict[str, Metrics]
    parts: dict[str, Metrics]
    lengths: dict[str, Metrics]
    optimism: dict[str, Metrics]
    comparisons: list[Comparison]
    added_value: dict[str, AddedValue] = {}
    stratified_auc: Estimate | None = None
    permutation: Permutation | None
    confusion: list[list[float]] | None
    roc: list[RocCurve] | None
    calibration: list[CalibrationPoint]
    decision_curve: list[NetBenefit] = []
    predictive_values: list[PredictiveValues]
    subgroups: list[Subgroup]
    subgroup_gaps: list[Gap] = []
    drivers: list[Driver]
    choices: list[Choice]
    confounders: dict[str, Association]
    background: Background | None = None
    seed: int
    versions: dict[str, str]
    headline: str = ""
    findings: list[Finding] = []

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.settings.get("label", ""), tuple(self.settings.get("where", ())))


class Result(Performance):
    noun = "result"

    exclusions: list[Exclusion]
    scatter: Scatter | None = None
    validation: Validation | None = None


class Comparator(TypedDict):
    name: str
    metrics: Metrics
    comparisons: list[Comparison]


class Card(Performance):
    """A trained model's figures on the reserve. It holds totals only, as it travels in a file."""

    noun = "model card"
    model_config = ConfigDict(extra="allow")  # the model file keeps its inputs' versions here

    exclusions: list[tuple[str, int]]
    balance: Balance
    trained_on: dict[str, int]
    tasks: list[str]
    comparator: Comparator | None = Field(None, alias="rival")
    uncompared: str = ""
