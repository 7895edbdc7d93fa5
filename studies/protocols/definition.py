"""What a protocol says. The same document is a draft, a frozen version and a file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError


def plain_newlines(text: str) -> str:
    """Browsers send CRLF, which would make a text differ from itself and from its translation."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _fault(message: str, *place: str | int) -> PydanticCustomError:
    """An error between fields, with the one field (below the model at fault) to correct."""
    return PydanticCustomError("inconsistent", "{message}", {"place": place, "message": message})


NAME, LINE, TEXT = r"^[a-z][a-z0-9_]{0,39}$", r"^[^\x00\r\n]*$", r"^[^\x00]*$"
LANGUAGE, CODE = r"^[a-z]{2,3}(-[a-z0-9]{2,8})?$", r"^[A-Za-z0-9-]{0,40}$"

Name = Annotated[str, Field(pattern=NAME)]
Line = Annotated[str, Field(min_length=1, max_length=500, pattern=LINE)]
Text = Annotated[str, Field(max_length=50_000, pattern=TEXT), AfterValidator(plain_newlines)]
Language = Annotated[str, Field(pattern=LANGUAGE)]
TaskKind = Literal["vowel", "pataka", "passage", "sentences", "free_speech", "stroop"]
ConsentChoice = Literal["share_audio", "reuse", "recontact"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Question(Part):
    """Any question may be skipped. A choice is stored as its text in the protocol's language."""

    name: Name
    text: Line
    kind: Literal["choice", "number", "text"] = "choice"
    choices: tuple[Line, ...] = Field(default=(), max_length=50)
    low: int | None = None
    high: int | None = None

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if self.kind == "choice" and len(set(self.choices)) < 2:
            raise _fault("Give at least two different choices.", "choices")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise _fault("The lowest value is above the highest.", "low")
        return self


class Criterion(Part):
    """A yes-or-no question, and the answer that a participant must give."""

    text: Line
    answer: Literal["yes", "no"] = "yes"


class Task(Part):
    """Something to say into the microphone, with one take for each prompt."""

    name: Name
    kind: TaskKind
    title: Line
    instructions: Text
    prompts: tuple[Text, ...] = Field(min_length=1, max_length=50)
    shortest_s: int = Field(default=1, ge=0, le=300)
    longest_s: int = Field(default=60, ge=1, le=300)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.shortest_s > self.longest_s:
            raise _fault("The shortest length is above the longest.", "shortest_s")
        return self


class Window(Part):
    """A visit that opens `day` days after enrolment and stays open for `open_days`."""

    name: Annotated[str, Field(min_length=1, max_length=100, pattern=LINE)]
    day: int = Field(default=0, ge=0, le=3650)
    open_days: int = Field(default=7, ge=1, le=3650)


class Safety(Part):
    plan: Text = ""  # for staff and the ethics board
    resources: Text = ""  # for participants
    monitored: bool = False
    deadline_hours: int = Field(default=24, ge=1, le=336)


class Definition(Part):
    format: Literal[1] = 1
    language: Language = "en"
    welcome: Text = ""
    contact: Text = ""
    eligibility: tuple[Criterion, ...] = Field(default=(), max_length=50)
    consent: Text = ""
    consent_choices: dict[ConsentChoice, Line] = {}
    background: tuple[Question, ...] = Field(default=(), max_length=200)  # at the first visit
    questionnaires: tuple[Literal["phq9", "phq8", "gad7"], ...] = ()
    questions: tuple[Question, ...] = Field(default=(), max_length=200)  # at every visit
    tasks: tuple[Task, ...] = Field(default=(), max_length=50)
    windows: tuple[Window, ...] = Field(
        default=(Window(name="1", open_days=30),), min_length=1, max_length=400
    )
    reminder_hour: int = Field(default=18, ge=0, le=23)  # in the participant's own time zone
    safety: Safety = Safety()
    completion_code: Annotated[str, Field(pattern=CODE)] = ""
    translations: dict[Language, dict[Text, Text]] = {}  # language -> our text -> its translation

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _names_differ(tasks=self.tasks)
        _names_differ(windows=self.windows)
        _names_differ(background=self.background, questions=self.questions)
        if len(set(self.questionnaires)) < len(self.questionnaires):
            raise _fault("A questionnaire is listed twice.", "questionnaires")
        if self.windows[0].day:
            raise _fault("The first visit must be on day 0.", "windows", 0, "day")
        for index, (earlier, later) in enumerate(pairwise(self.windows), 1):
            if later.day < (free := earlier.day + earlier.open_days):
                message = f"Visit “{earlier.name}” is still open then. Choose day {free} or later."
                raise _fault(message, "windows", index, "day")
        return self

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys([self.language, *self.translations]))

    def translate(self, text: str, language: str) -> str:
        """The study's own translation of a text, or the text itself if it has none."""
        return self.translations.get(language, {}).get(text) or text

    def own_texts(self) -> Iterator[str]:
        """Everything written here that a participant reads."""
        yield from (self.welcome, self.contact, *(each.text for each in self.eligibility))
        yield from (self.consent, *self.consent_choices.values(), self.safety.resources)
        for question in (*self.background, *self.questions):
            yield from (question.text, *question.choices)
        for task in self.tasks:
            yield from (task.title, task.instructions, *task.prompts)


def _names_differ(**lists: Sequence[Question | Task | Window]) -> None:
    seen = set()
    for key, parts in lists.items():
        for index, part in enumerate(parts):
            if part.name in seen:
                raise _fault(f"The name “{part.name}” is used twice.", key, index, "name")
            seen.add(part.name)
