"""The schemas of requests and responses. A field that is not named here never leaves."""

import datetime
from typing import Annotated, Any

from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict

from analysis.evaluation.power_question import Question
from analysis.systems import DEFAULT_SYSTEM
from studies.experiments.forms import LARGEST_SEED, MOST_REPEATS, MOST_SHUFFLES, TEST_PERCENTS
from studies.participants.models import Visit

LARGEST_PAGE = 1000
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]  # PostgreSQL cannot hold NUL
Texts = Annotated[list[Text], Field(max_length=50)]


class Problem(Schema):
    detail: str


class Cursor(Schema):
    after: int = Field(0, ge=0, le=2**53, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=LARGEST_PAGE)


class Page[T](BaseModel):
    items: list[T]
    next: int | None = Field(description="Pass it as `after`. It is null on the last page.")


class StudyOut(Schema):
    slug: str
    name: str
    synthetic: bool = Field(description="Its voices were made by a program.")


class VisitOut(Schema):
    name: str
    order: int
    date: datetime.date | None
    label: int | None
    scores: dict[str, float | None]
    covariates: dict[str, Any] = Field(description="Imported ones are text.")
    completed_at: datetime.datetime | None


class ParticipantOut(Schema):
    code: str
    sex: str
    age: float | None
    site: str
    split: str
    covariates: dict[str, Any] = Field(description="Those that hold for all their visits.")
    visits: list[VisitOut]


class RecordingOut(Schema):
    id: int
    participant: str
    visit: str = Field(validation_alias="visit_name")
    task: str
    slot: int
    sha256: str
    start_s: float
    end_s: float | None
    duration_s: float | None
    status: str = Field(description="pending, ready or unusable")
    problem: str
    excluded: str = Field(description="Why staff left it out of analyses.")


class Upload(Schema):
    participant: Text = Field(description="The code of someone who is enrolled.")
    visit: Text = Field(Visit.FIRST, description="The name of one of their visits.")
    task: Text = ""
    device: Text = ""


class FeaturesOut(Schema):
    recording: int = Field(validation_alias="recording_id")
    participant: str
    visit: str
    task: str
    values: dict[str, float | None] = Field(description="Null where undefined.")


class RunIn(BaseModel):
    """The names and values of `pataka experiment`."""

    model_config = ConfigDict(extra="forbid")

    system: Text = DEFAULT_SYSTEM
    options: dict[Text, Text] = Field({}, max_length=50)
    label: Text = Field("", description="A label rule, such as phq9>=10.")
    where: Texts = Field([], description="Conditions, such as age>=30.")
    split: Text = Field("cv", description="A scheme, or the name of a partition.")
    repeats: int | None = Field(None, ge=1, le=MOST_REPEATS)
    shuffles: int = Field(0, ge=0, le=MOST_SHUFFLES)
    test_percent: int | None = Field(
        None, ge=TEST_PERCENTS[0], le=TEST_PERCENTS[1], description="For the split holdout."
    )
    from_first_visit: bool = Field(False, description="Predict change from each first visit.")
    leave_session_out: bool = False
    optimism: bool = False
    seed: int = Field(0, ge=0, le=LARGEST_SEED)
    accept_slow: bool = Field(False, description="Start even a search that will take minutes.")


class RunOut(Schema):
    id: int
    system: str
    options: dict[str, Any]
    label: str
    where: list[str]
    split: str
    repeats: int
    from_first_visit: bool
    seed: int
    status: str = Field(description="running, done, failed or cancelled")
    error: str
    summary: str
    metrics: dict[str, Any]
    created_at: datetime.datetime
    ended_at: datetime.datetime | None


class PredictionOut(BaseModel):
    """With several classes there are also `score_0`, `score_1` and so on."""

    model_config = ConfigDict(extra="allow")

    participant: str
    visit: str
    repeat: int
    fold: int
    label: float
    score: float | None
    predicted: float | None


class AnalysisIn(Schema):
    model_config = ConfigDict(extra="forbid")

    set: Text = Field(examples=["prosody"])
    where: Texts = []
    adjust: Texts = Field([], description="Covariates beside the usual ones, or `none`.")


class SignificanceIn(AnalysisIn):
    label: Text = ""
    visits: Texts = Field([], description="Two visits to compare, in place of a label.")
    pooled: bool = False


class ChangeIn(AnalysisIn):
    outcome: Text = ""
    by: Text = ""


class AnalysisOut(Schema):
    id: int
    set: str = Field(alias="feature_set")
    where: list[str]
    adjust: list[str]
    status: str
    error: str
    summary: str
    created_at: datetime.datetime


class SignificanceOut(AnalysisOut):
    label: str
    visits: list[str]
    pooled: bool


class ChangeOut(AnalysisOut):
    outcome: str = Field(alias="label")
    by: str


class PowerIn(Question):
    label: Text = Field("", description="The rule whose prevalence the study gives.")
    where: Texts = Field([], description="Conditions on the study's cohort, such as age>=30.")
