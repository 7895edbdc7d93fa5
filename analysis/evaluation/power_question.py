"""What can be asked about a study's size, and the answers. It is light enough for commands."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from analysis.errors import Refused

FEWEST, MOST = 6, 10_000_000


class Question(BaseModel):
    """The descriptions are the help of the command, the page and the API."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    effect: float | None = Field(
        None, gt=0, le=10, description="A difference between two groups, in standard deviations."
    )
    change: float | None = Field(
        None,
        gt=0,
        le=10,
        description="A change within people, in standard deviations of the change.",
    )
    correlation: float | None = Field(
        None, gt=0, lt=1, description="A correlation between a feature and a score."
    )
    auc: float | None = Field(None, gt=0.5, lt=1, description="The AUC that a system will reach.")
    width: float | None = Field(
        None, gt=0, le=2, description="The whole width that its 95% interval may have."
    )
    people: int | None = Field(
        None, ge=FEWEST, le=MOST, description="A size, for the smallest effects that it can show."
    )
    prevalence: float = Field(
        0.5, ge=0.001, le=0.999, description="The share of people in the upper group."
    )
    power: float = Field(0.8, ge=0.5, le=0.999, description="The chance of showing a true effect.")
    alpha: float = Field(0.05, ge=1e-6, le=0.2, description="The two-sided level of a test.")
    features: int = Field(
        1, ge=1, le=100_000, description="How many features are tested and corrected for."
    )

    @classmethod
    def of(cls, **given: object) -> Self:
        """Pass over what is None, and refuse what is out of range."""
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            raise Refused(f"{problem['loc'][0]}: {problem['msg']}.") from error


class Answer(BaseModel):
    """`people` are needed for `effect` or a width, or `effect` is the smallest that they show."""

    asked: Literal["people", "width", "smallest"]
    measure: str
    effect: float | None
    people: int | None
    text: str


class Plan(BaseModel):
    question: Question
    assumptions: str
    answers: list[Answer]
    curves: dict[str, list[tuple[int, float]]]  # power by the number of people
