"""The forms for consent, optional choices, contact details and a lost link."""

from typing import Any

from django import forms
from django.conf import settings

from studies.participants import enrolment, messages
from studies.participants.consent import change_choices, standing_choices
from studies.participants.contacts import PhoneField, TimeZoneField
from studies.participants.models import Participant
from studies.protocols.models import ConsentText
from studies.protocols.translator import current_language, word


def wording(consent: ConsentText, text: str, language: str) -> str:
    """One of a consent version's texts, as that version translates it."""
    return consent.translations.get(language, {}).get(text) or text


class ConsentForm(forms.Form):
    """It names the version that was shown, so nobody agrees to a text that they did not see."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    optional = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    agree = forms.BooleanField()

    def __init__(self, text: ConsentText, data: Any = None) -> None:
        super().__init__(data, initial={"version": text.number}, use_required_attribute=False)
        optional: Any = self.fields["optional"]
        optional.choices = [
            (name, wording(text, label, current_language()))
            for name, label in sorted(text.choices.items())
        ]


class ChangesForm(forms.Form):
    """A form that saves only what was changed on the page, so an old page undoes nothing."""

    def __init__(self, person: Participant, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.person = person

    def add(self, name: str, field: Any, label: str, problem: str = "") -> None:
        field.label, field.problem = label, problem
        field.required, field.show_hidden_initial = False, True
        self.fields[name] = field

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class ChoicesForm(ChangesForm):
    """Every optional choice that they were ever offered, as it was last worded."""

    def __init__(self, person: Participant, data: Any = None) -> None:
        super().__init__(person, data, standing_choices(person))
        for consent in person.consents.select_related("text").order_by("given_at"):
            for name, label in sorted(consent.text.choices.items()):
                label = wording(consent.text, label, current_language())
                self.add(name, forms.BooleanField(), label)

    def save(self) -> None:
        change_choices(self.person, self.changes)


def _email_field() -> forms.EmailField:
    return forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))


class LostLinkForm(forms.Form):
    email = _email_field()


class ContactForm(ChangesForm):
    """It asks only for what this study has a use for, or holds already."""

    def __init__(self, person: Participant, data: Any = None) -> None:
        names = ("email", "phone", "time_zone", "reminders")
        super().__init__(person, data, {name: getattr(person, name) for name in names})
        self.mails_link = settings.PATAKA_SENDS_EMAIL and not person.email
        self.is_monitored = bool(person.governing and person.governing.definition.safety.monitored)
        self.is_repeated = person.visits.count() > 1
        self.may_recontact = standing_choices(person).get("recontact", False)
        self.add("email", _email_field(), word("email"), word("bad_email"))
        if self.is_monitored or person.phone:
            phone = PhoneField(widget=forms.TelInput({"autocomplete": "tel"}))
            self.add("phone", phone, word("phone"), word("bad_phone"))
        if self.is_monitored or self.is_repeated:
            zone = TimeZoneField(person.time_zone)
            self.add("time_zone", zone, word("time_zone"), word("choose"))
        if self.is_repeated:
            reminders = forms.BooleanField()
            self.add("reminders", reminders, word("remind_me"), word("reminders_need_email"))

    @property
    def is_needed(self) -> bool:
        return self.is_monitored or self.is_repeated or self.may_recontact

    def clean(self) -> None:
        if self.cleaned_data.get("reminders") and self.cleaned_data.get("email") == "":
            self.add_error("reminders", word("reminders_need_email"))

    def save(self) -> None:
        enrolment.update_contact(self.person, contact_asked=True, **self.changes)
        messages.send_link(self.person)
