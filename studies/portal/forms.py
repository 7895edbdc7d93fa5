from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from zoneinfo import available_timezones

from django import forms
from django.utils.translation import gettext_lazy as _

from studies.portal.languages import own
from studies.protocols.models import ConsentText
from studies.protocols.questionnaires import Questionnaire

if TYPE_CHECKING:
    from studies.protocols.definition import Criterion, Question

LONGEST_ANSWER = 2000
LARGEST_NUMBER = 10**9


def _radios(text: str, choices: Sequence[tuple[Any, Any]], **options: Any) -> forms.Field:
    options = {"required": False, "empty_value": None, **options}
    return forms.TypedChoiceField(
        label=own(text), choices=choices, widget=forms.RadioSelect, **options
    )


class AnswersForm(forms.Form):
    """Its visible fields are shown one to a screen."""

    use_required_attribute = False
    stem = credit = ""
    self_harm_item: str | None = None

    @property
    def answers(self) -> dict[str, Any]:
        """The valid answers, without what was skipped."""
        self.is_valid()
        given = {field.name: self.cleaned_data.get(field.name) for field in self.visible_fields()}
        return {name: answer for name, answer in given.items() if answer not in (None, "")}


class QuestionnaireForm(AnswersForm):
    highest = forms.IntegerField(min_value=0, max_value=3, required=False, widget=forms.HiddenInput)

    def __init__(self, questionnaire: Questionnaire, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stem, self.credit = own(questionnaire.stem), questionnaire.credit
        self.self_harm_item = questionnaire.self_harm_item
        choices = list(enumerate(map(own, questionnaire.choices)))
        for item, text in questionnaire.numbered.items():
            self.fields[item] = _radios(text, choices, coerce=int)


class QuestionsForm(AnswersForm):
    def __init__(self, questions: Sequence["Question"], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {question.name: self._field(question) for question in questions}

    @staticmethod
    def _field(question: "Question") -> forms.Field:
        if question.kind == "choice":
            return _radios(question.text, [(choice, own(choice)) for choice in question.choices])
        if question.kind == "text":
            return forms.CharField(
                label=own(question.text), required=False, max_length=LONGEST_ANSWER
            )
        return forms.IntegerField(
            label=own(question.text),
            required=False,
            min_value=-LARGEST_NUMBER if question.low is None else question.low,
            max_value=LARGEST_NUMBER if question.high is None else question.high,
        )


class EligibilityForm(AnswersForm):
    use_required_attribute = True

    def __init__(self, criteria: Sequence["Criterion"], *args: Any) -> None:
        super().__init__(*args)
        self.wanted = {str(number): each.answer for number, each in enumerate(criteria, 1)}
        for name, criterion in zip(self.wanted, criteria, strict=True):
            self.fields[name] = _radios(
                criterion.text, [("yes", _("Yes")), ("no", _("No"))], required=True
            )


class ConsentForm(forms.Form):
    """It names the version that was shown, so nobody agrees to a text that they did not see."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    optional = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    agree = forms.BooleanField(
        label=_("I have read this, and I agree to take part."),
        error_messages={"required": _("Tick the box if you would like to take part.")},
    )

    def __init__(self, text: ConsentText, data: Any = None) -> None:
        super().__init__(data, initial={"version": text.number})
        optional: Any = self.fields["optional"]
        optional.choices = [(name, own(text.choices[name])) for name in sorted(text.choices)]


@cache
def time_zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(available_timezones())]


class ContactForm(forms.Form):
    email = forms.EmailField(
        label=_("Email address"),
        required=False,
        max_length=254,
        widget=forms.EmailInput({"autocomplete": "email"}),
    )
    phone = forms.CharField(
        label=_("Phone number"),
        required=False,
        max_length=50,
        widget=forms.TelInput({"autocomplete": "tel"}),
    )
    time_zone = forms.ChoiceField(label=_("Your time zone"), choices=time_zones, initial="UTC")
    reminders = forms.BooleanField(label=_("Email me when a visit is due."), required=False)

    def __init__(self, *args: Any, monitored: bool, repeated: bool) -> None:
        super().__init__(*args)
        if not monitored:
            del self.fields["phone"]
        if not repeated:
            del self.fields["reminders"], self.fields["time_zone"]

    def clean(self) -> None:
        if self.cleaned_data.get("reminders") and not self.data.get("email", "").strip():
            self.add_error("email", _("We need an address to send reminders to."))
