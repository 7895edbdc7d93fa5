"""What a protocol says. The same document is a draft, a frozen version and a file."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Line = Annotated[str, Field(min_length=1, max_length=500)]
Text = Annotated[str, Field(max_length=50_000)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[a-z0-9]{2,8})?$")]
TaskKind = Literal["vowel", "pataka", "passage", "sentences", "free_speech", "stroop"]
ConsentChoice = Literal["share_audio", "reuse", "recontact"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Question(Part):
    """Any question may be skipped. A choice is stored as its text in the protocol's language."""

    name: Name
    text: Line
    kind: Literal["choice", "number", "text"] = "choice"
    choices: tuple[Line, ...] = Field((), max_length=50)
    low: int | None = None
    high: int | None = None

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if self.kind == "choice" and len(set(self.choices)) < 2:
            raise ValueError(f"{self.name} needs at least two different choices")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError(f"{self.name} has its lowest value above its highest")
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
    shortest_s: int = Field(1, ge=0, le=300)
    longest_s: int = Field(60, ge=1, le=300)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.shortest_s > self.longest_s:
            raise ValueError(f"{self.name} has its shortest length above its longest")
        return self


class Window(Part):
    """A visit that opens `day` days after enrolment and stays open for `open_days`."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    day: int = Field(0, ge=0, le=3650)
    open_days: int = Field(7, ge=1, le=3650)


class Safety(Part):
    plan: Text = ""  # for staff and the ethics board
    resources: Text = ""  # for participants
    monitored: bool = False
    deadline_hours: int = Field(24, ge=1, le=336)


class Definition(Part):
    format: Literal[1] = 1
    language: Language = "en"
    welcome: Text = ""
    contact: Text = ""
    eligibility: tuple[Criterion, ...] = Field((), max_length=50)
    consent: Text = ""
    consent_choices: dict[ConsentChoice, Line] = {}
    background: tuple[Question, ...] = Field((), max_length=200)  # at the first visit
    questionnaires: tuple[Literal["phq9", "phq8", "gad7"], ...] = ()
    questions: tuple[Question, ...] = Field((), max_length=200)  # at every visit
    tasks: tuple[Task, ...] = Field((), max_length=50)
    windows: tuple[Window, ...] = Field(
        (Window(name="1", open_days=30),), min_length=1, max_length=400
    )
    reminder_hour: int = Field(18, ge=0, le=23)  # in the participant's own time zone
    safety: Safety = Safety()
    completion_code: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{0,40}$")] = ""
    translations: dict[Language, dict[str, Text]] = {}  # language -> our text -> its translation

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named = (self.tasks, (*self.background, *self.questions), self.windows)
        for names in (*([part.name for part in parts] for parts in named), self.questionnaires):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"the name {twice[0]} is used twice")
        if self.windows[0].day:
            raise ValueError("the first visit must be on day 0")
        for earlier, later in zip(self.windows, self.windows[1:], strict=False):
            if later.day < earlier.day + earlier.open_days:
                raise ValueError(f"visit {later.name} opens before visit {earlier.name} closes")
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
