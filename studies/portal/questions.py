"""Forms whose questions are shown one to a screen, in the words of one protocol version."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django import forms

from studies.protocols.models import Protocol
from studies.protocols.translator import translate, word

if TYPE_CHECKING:
    from studies.protocols.definition import Question
    from studies.protocols.questionnaires import Questionnaire

MAX_TEXT_LENGTH = 2000
MAX_NUMBER = 10**9


class AnswersForm(forms.Form):
    """Each field has one `problem`: what is said of any answer that it cannot take."""

    stem = credit = ""
    self_harm_item: str | None = None
    self_harm_levels: Sequence[int] = ()  # of each of that item's choices

    def __init__(self, protocol: Protocol, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.protocol = protocol

    @property
    def answers(self) -> dict[str, Any]:
        """The valid answers, without those left empty."""
        self.is_valid()
        return {name: each for name, each in self.cleaned_data.items() if each not in (None, "")}

    def add_question(self, name: str, text: str, field: Any, problem: str) -> None:
        field.label, field.problem = translate(text, self.protocol), problem
        self.fields[name] = field

    def add_choice(self, name: str, text: str, choices: list[tuple], **options: Any) -> None:
        options = {"required": False, "empty_value": None, "widget": forms.RadioSelect} | options
        field = forms.TypedChoiceField(choices=choices, **options)
        self.add_question(name, text, field, word("choose"))


class QuestionnaireForm(AnswersForm):
    def __init__(
        self, protocol: Protocol, questionnaire: Questionnaire, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(protocol, *args, **kwargs)
        self.stem = translate(questionnaire.stem, protocol)
        self.credit = translate(questionnaire.credit, protocol)
        for item, text in questionnaire.numbered.items():
            labels = (translate(each, protocol) for each in questionnaire.choices_of(item))
            self.add_choice(item, text, list(enumerate(labels)), coerce=int)
        if harm_item := questionnaire.self_harm_item:
            indices = range(len(questionnaire.choices_of(harm_item)))
            self.self_harm_item = harm_item
            self.self_harm_levels = [questionnaire.self_harm_level(index) for index in indices]


class QuestionsForm(AnswersForm):
    def __init__(
        self, protocol: Protocol, questions: Sequence[Question], *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(protocol, *args, **kwargs)
        for question in questions:
            if question.kind == "choice":
                choices = [(each, translate(each, protocol)) for each in question.choices]
                self.add_choice(question.name, question.text, choices)
            elif question.kind == "text":
                field = forms.CharField(required=False, max_length=MAX_TEXT_LENGTH)
                problem = word("bad_text", limit=MAX_TEXT_LENGTH)
                self.add_question(question.name, question.text, field, problem)
            else:
                self._add_number(question)

    def _add_number(self, question: Question) -> None:
        low = -MAX_NUMBER if question.low is None else question.low
        high = MAX_NUMBER if question.high is None else question.high
        is_free = question.low is None and question.high is None
        problem = word("bad_whole_number") if is_free else word("bad_number", low=low, high=high)
        field = forms.IntegerField(required=False, min_value=low, max_value=high)
        self.add_question(question.name, question.text, field, problem)


class EligibilityForm(AnswersForm):
    def __init__(self, protocol: Protocol, data: Any = None) -> None:
        super().__init__(protocol, data)
        self.wanted = {}
        for number, criterion in enumerate(protocol.definition.eligibility, 1):
            self.wanted[str(number)] = criterion.answer
            choices = [("yes", word("yes")), ("no", word("no"))]
            self.add_choice(str(number), criterion.text, choices, required=True)
