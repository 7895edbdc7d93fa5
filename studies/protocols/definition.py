"""The schema of a protocol. The same document is a draft, a frozen version and a file.

Every released document must go on passing this schema. Stricter rules for new ones are in
`validation`.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.documents import Document
from analysis.tables.sexes import SEXES
from studies.protocols.questionnaires import QUESTIONNAIRES, Questionnaire
from studies.protocols.schema import (
    LINE,
    Code,
    Language,
    Line,
    Name,
    OptionalLine,
    Part,
    Text,
    field_error,
)

TaskKind = Literal["vowel", "pataka", "passage", "sentences", "free_speech", "stroop"]
ConsentChoice = Literal["share_audio", "reuse", "recontact"]
STROOP_COLOURS = ("red", "green", "blue", "yellow")


def colour_words(prompt: str) -> list[str]:
    """Split a Stroop prompt at its commas or, if it has none, at its spaces.

    >>> colour_words("rot, grün, dunkel blau, gelb"), colour_words("红 绿 蓝 黄")
    (['rot', 'grün', 'dunkel blau', 'gelb'], ['红', '绿', '蓝', '黄'])
    """
    parts = re.split(r"[,;\n\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}\N{ARABIC COMMA}]", prompt)
    words = [part.strip() for part in parts if part.strip()]
    return words if len(words) > 1 else prompt.split()


class Question(Part):
    """An unscored question. A choice is stored as its text in the protocol's language."""

    name: Name
    text: Line
    kind: Literal["choice", "number", "text"] = "choice"
    choices: tuple[Line, ...] = Field(default=(), max_length=50)
    low: int | None = None
    high: int | None = None
    female: OptionalLine = ""  # of a question named `sex`: the choice that means this
    male: OptionalLine = ""

    @model_validator(mode="after")
    def _check_answers(self) -> Self:
        if self.kind == "choice" and len(set(self.choices)) < 2:
            raise field_error("Give at least two different choices.", "choices")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise field_error("The lowest value is above the highest.", "low")
        return self


class Criterion(Part):
    """A yes-or-no question, and the answer that a participant must give."""

    text: Line
    answer: Literal["yes", "no"] = "yes"


class Task(Part):
    """A speaking task, with one take for each prompt."""

    name: Name
    kind: TaskKind
    title: Line
    instructions: Text
    prompts: tuple[Text, ...] = Field(min_length=1, max_length=50)
    shortest_s: int = Field(default=1, ge=0, le=300)
    longest_s: int = Field(default=60, ge=1, le=300)

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if self.shortest_s > self.longest_s:
            raise field_error("The minimum length is above the maximum.", "shortest_s")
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


class Definition(Part, Document):
    noun = "protocol"

    language: Language = "en"
    welcome: Text = ""
    contact: Text = ""
    eligibility: tuple[Criterion, ...] = Field(default=(), max_length=50)
    consent: Text = ""
    consent_choices: dict[ConsentChoice, Line] = {}
    background: tuple[Question, ...] = Field(default=(), max_length=200)  # at the first visit
    questionnaires: tuple[Literal["phq9", "phq8", "gad7"], ...] = ()
    instruments: tuple[Questionnaire, ...] = Field(default=(), max_length=20)  # the study's own
    questions: tuple[Question, ...] = Field(default=(), max_length=200)  # at every visit
    tasks: tuple[Task, ...] = Field(default=(), max_length=50)
    windows: tuple[Window, ...] = Field(
        default=(Window(name="1", open_days=30),), min_length=1, max_length=400
    )
    reminder_hour: int = Field(default=18, ge=0, le=23)  # in the participant's own time zone
    safety: Safety = Safety()
    completion_code: Code = ""
    screened_out_code: Code = ""
    translations: dict[Language, dict[Text, Text]] = {}  # language -> source text -> translation

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        _check_unique_names(tasks=self.tasks)
        _check_unique_names(windows=self.windows)
        _check_unique_names(instruments=self.instruments)
        _check_unique_names(background=self.background, questions=self.questions)
        if len(set(self.questionnaires)) < len(self.questionnaires):
            raise field_error("A questionnaire is listed twice.", "questionnaires")
        if self.windows[0].day:
            raise field_error("The first visit must be on day 0.", "windows", 0, "day")
        for index, (earlier, later) in enumerate(pairwise(self.windows), 1):
            if later.day < (free := earlier.day + earlier.open_days):
                message = (
                    f"Visit “{earlier.name}” is still open then. Choose day {free} or later, or "
                    "shorten that visit."
                )
                raise field_error(message, "windows", index, "day")
        return self

    @property
    def asked(self) -> dict[str, Questionnaire]:
        """The questionnaires of a visit by name, in order: the built-in ones, then the study's."""
        built_in = {name: QUESTIONNAIRES[name] for name in self.questionnaires}
        return built_in | {each.name: each for each in self.instruments}

    @property
    def asks_about_self_harm(self) -> bool:
        return any(each.self_harm_item for each in self.asked.values())

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys([self.language, *self.translations]))

    def translate(self, text: str, language: str) -> str:
        """The study's own translation of a text, or the text itself if it has none."""
        return self.translations.get(language, {}).get(text) or text

    def sex_of(self, answer: object) -> str:
        """The sex that an answer to the background question `sex` means, or an empty string."""
        question = next((each for each in self.background if each.name == "sex"), None)
        if question and (question.female or question.male):
            return {question.female: "F", question.male: "M"}.get(str(answer), "")
        wordings = (str(answer), self.translate(str(answer), "en"))
        return next((SEXES[text.lower()] for text in wordings if text.lower() in SEXES), "")

    def own_texts(self) -> dict[str, list[str]]:
        """Everything written in this protocol that a participant reads, by where it is shown."""
        questions = (*self.background, *self.questions)
        return {
            "Welcome and contact": [self.welcome, self.contact],
            "Eligibility": [each.text for each in self.eligibility],
            "Consent": [self.consent, *self.consent_choices.values()],
            "Crisis resources": [self.safety.resources],
            "Questions": [text for each in questions for text in (each.text, *each.choices)],
            **{f"{each.title} ({each.name})": [*each.texts()] for each in self.instruments},
            "Speaking tasks": [
                text
                for each in self.tasks
                for text in (each.title, each.instructions, *each.prompts)
            ],
        }


def _check_unique_names(**lists: Sequence[Question | Questionnaire | Task | Window]) -> None:
    seen = set()
    for key, parts in lists.items():
        for index, part in enumerate(parts):
            if part.name in seen:
                raise field_error(f"The name “{part.name}” is used twice.", key, index, "name")
            seen.add(part.name)
