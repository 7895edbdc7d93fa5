"""The forms for one item of a list: a criterion, a question, a task or a visit."""

from typing import Any

from django import forms

from studies.protocols.definition import Criterion, Question, Task, Window
from studies.protocols.fields import Boxes, OnePerLine, PlainForm, field_of
from studies.protocols.starter import TASKS

KINDS = {
    "vowel": "Sustained vowel",
    "pataka": "Pa-ta-ka",
    "passage": "Reading a passage",
    "sentences": "Reading sentences",
    "free_speech": "Free speech",
    "stroop": "Stroop test",
}
KNOWN_WORDS = "Needed only if Pataka does not recognise the word."
SHORT_NAME = "Its name in your data, made for you if empty. Do not change it after publishing."


class Row(PlainForm):
    """The form for one item of a section's list."""

    heading = ""
    additions: dict[str, dict[str, Any]] = {}  # each button's label, and the row that it adds
    named_after = ""  # the field from which an empty short name is made

    def item(self) -> dict[str, Any]:
        return {name: self.cleaned_data.get(name) for name in self.fields}


class CriterionRow(Row):
    heading = "Question"
    additions = {"Add a question": {}}

    text = field_of(Criterion, "text", "A yes-or-no question")
    answer = field_of(Criterion, "answer", "To take part, they must answer")


class QuestionRow(Row):
    heading = "Question"
    additions = {"Add a question": {}}
    named_after = "text"

    text = field_of(Question, "text", "Wording")
    kind = field_of(
        Question, "kind", "Answer", choice="One of a list", number="A number", text="Free text"
    )
    choices = OnePerLine(label="Choices", help_text="One per line.")
    low = field_of(Question, "low", "Lowest")
    high = field_of(Question, "high", "Highest")
    female = field_of(Question, "female", "The choice that means female", KNOWN_WORDS)
    male = field_of(Question, "male", "The choice that means male", KNOWN_WORDS)
    name = field_of(Question, "name", "Short name", SHORT_NAME)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self["name"].value() != "sex":
            del self.fields["female"], self.fields["male"]

    def clean(self) -> None:
        """Ignore the fields that the page hides for this kind of answer, errors and all."""
        for name in self._unused():
            self.errors.pop(name, None)

    def item(self) -> dict[str, Any]:
        return {name: value for name, value in super().item().items() if name not in self._unused()}

    def _unused(self) -> list[str]:
        by_kind = {"choice": ["choices", "female", "male"], "number": ["low", "high"]}
        by_kind.pop(self.cleaned_data.get("kind", ""), None)
        return [name for names in by_kind.values() for name in names]


class TaskRow(Row):
    additions = {KINDS[task.kind]: task.model_dump(mode="json") | {"name": ""} for task in TASKS}
    named_after = "kind"

    kind = forms.CharField(widget=forms.HiddenInput)
    title = field_of(Task, "title", "Title")
    instructions = field_of(Task, "instructions", "Instructions")
    prompts = forms.Field(
        label="Prompts", help_text="One recording each. Empty a box to remove it.", widget=Boxes
    )
    shortest_s = field_of(Task, "shortest_s", "Minimum length (seconds)")
    longest_s = field_of(Task, "longest_s", "Maximum length (seconds)")
    name = field_of(Task, "name", "Short name", SHORT_NAME)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self["kind"].value() == "stroop":
            hint = "The words for red, green, blue and yellow, in that order, with commas."
            self.fields["prompts"].help_text = self["prompts"].help_text = hint

    @property
    def heading(self) -> str:  # type: ignore[override]
        return KINDS.get(self["kind"].value(), "Task")


class WindowRow(Row):
    heading = "Visit"
    additions = {"Add a visit": {"day": None}}

    name = field_of(Window, "name", "Name")
    day = field_of(Window, "day", "Opens on day")
    open_days = field_of(Window, "open_days", "Stays open for (days)")
