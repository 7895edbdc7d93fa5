"""The sections of the editor, in the order in which a participant meets them."""

from typing import Any, get_args

from django import forms
from django.contrib.auth.models import User

from studies.protocols.definition import ConsentChoice, Definition, Safety
from studies.protocols.editing import Fields, Section
from studies.protocols.fields import field_of, summarise
from studies.protocols.instruments import Instruments
from studies.protocols.models import SafetyTeam
from studies.protocols.rows import KINDS, CriterionRow, QuestionRow, TaskRow, WindowRow
from studies.protocols.scales import SCALES
from studies.protocols.starter import with_matching_consent
from studies.protocols.translating import Languages
from studies.protocols.validation import Location


class Welcome(Section):
    title = "Welcome and contact"
    intro = "The first thing that people read when they follow your link."
    parts = ("welcome", "contact")

    welcome = field_of(Definition, "welcome", "Welcome")
    contact = field_of(Definition, "contact", "Contact", "Who runs the study, and how to ask them.")

    @staticmethod
    def summary(definition: Definition) -> str:
        return summarise([definition.contact or "No contact details yet", definition.welcome])


class Eligibility(Section):
    title = "Eligibility"
    intro = "Asked before consent. Someone who gives another answer is thanked and goes no further."
    parts = ("eligibility",)
    list_name, row_form = "eligibility", CriterionRow

    @staticmethod
    def summary(definition: Definition) -> str:
        return summarise(each.text for each in definition.eligibility)


class Consent(Section):
    title = "Consent"
    intro = (
        "Use the wording that your ethics board approved. Once you publish a change here, everyone "
        "is asked to consent again. Leave an optional choice empty if you do not offer it."
    )
    parts = ("consent", "consent_choices")

    consent = field_of(Definition, "consent", "Consent text")
    share_audio = forms.CharField(label="Optional choice: sharing recordings")
    reuse = forms.CharField(label="Optional choice: use in other research")
    recontact = forms.CharField(label="Optional choice: being contacted again")

    @staticmethod
    def summary(definition: Definition) -> str:
        words, choices = len(definition.consent.split()), len(definition.consent_choices)
        return f"{words} words · optional choices: {choices}"

    def initial_values(self) -> dict[str, Any]:
        return self.document | self.document["consent_choices"]

    def changes(self) -> Fields:
        typed = self.cleaned_data
        choices = {name: typed[name] for name in get_args(ConsentChoice) if typed.get(name)}
        return super().changes() | {"consent_choices": choices}


class Background(Section):
    title = "Background questions"
    intro = "Asked once, at the first visit. Any question may be skipped."
    parts = ("background",)
    list_name, row_form = "background", QuestionRow

    @staticmethod
    def summary(definition: Definition) -> str:
        return summarise(each.text for each in definition.background)

    def locate(self, location: Location) -> Location | None:
        if location[0] == "questions":  # a name shared with that later list is reported there
            name = self.document["questions"][location[1]]["name"]
            names = [row.item()["name"] for row in self.rows]
            return ("background", names.index(name), "name") if name in names else None
        return super().locate(location)


class Questionnaires(Section):
    title = "Questionnaires and unscored questions"
    intro = "Asked at every visit. Questions that you add here get no score and raise no alert."
    parts = ("questionnaires", "questions")
    list_name, row_form = "questions", QuestionRow

    questionnaires = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        choices={
            "phq9": "PHQ-9: depression. It asks about self-harm, so it needs a safety plan.",
            "phq8": "PHQ-8: the same without the question on self-harm.",
            "gad7": "GAD-7: anxiety.",
        },
    )

    @staticmethod
    def summary(definition: Definition) -> str:
        scales = (SCALES[name].title for name in definition.questionnaires)
        return summarise([*scales, *(each.text for each in definition.questions)])

    def clean_questionnaires(self) -> list[str]:
        chosen, before = self.cleaned_data["questionnaires"], self.document["questionnaires"]
        return before if set(before) == set(chosen) else chosen

    def save(self, definition: Definition) -> None:
        super().save(with_matching_consent(definition))


class Tasks(Section):
    title = "Speaking tasks"
    intro = "Recorded at every visit, in this order."
    parts = ("tasks",)
    list_name, row_form = "tasks", TaskRow

    @staticmethod
    def summary(definition: Definition) -> str:
        return summarise(KINDS[task.kind] for task in definition.tasks)


class Visits(Section):
    title = "Visits and reminders"
    intro = (
        "Days count from each person's enrolment, which is day 0. For weeks 0, 2 and 4, open "
        "visits on days 0, 14 and 28, each for 14 days or fewer."
    )
    parts = ("windows", "reminder_hour")
    list_name, row_form = "windows", WindowRow

    reminder_hour = forms.TypedChoiceField(
        label="Send reminders at",
        help_text="In the participant's own time zone, to those who ask for them.",
        choices=[(hour, f"{hour:02}:00") for hour in range(24)],
        coerce=int,
    )

    @staticmethod
    def summary(definition: Definition) -> str:
        if len(definition.windows) == 1:
            return "One visit"
        days = summarise((str(window.day) for window in definition.windows), ", ")
        return f"Visits on days {days} · reminders at {definition.reminder_hour:02}:00"


class SafetySection(Section):
    title = "Safety"
    intro = "What happens when someone reports thoughts of self-harm in a questionnaire."
    parts = ("safety",)

    plan = field_of(
        Safety, "plan", "Safety plan", "For staff and your ethics board: who does what, and when."
    )
    resources = field_of(
        Safety,
        "resources",
        "Crisis resources",
        "Shown at once, and on the help page. Check that they suit where your participants live.",
    )
    monitored = field_of(
        Safety, "monitored", "Staff follow up every report", "The consent page says if they do."
    )
    deadline_hours = field_of(Safety, "deadline_hours", "Follow up within (hours)")
    owner = forms.ModelChoiceField(
        User.objects.none(),
        label="Who is alerted first",
        empty_label="Nobody",
        help_text="Only this study's staff who have an email address are listed. A change to "
        "these two people takes effect at once, without publishing.",
    )
    escalate_to = forms.ModelChoiceField(
        User.objects.none(), label="Who is alerted after the deadline", empty_label="Nobody"
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        staff = User.objects.filter(memberships__study=self.study, is_active=True, is_staff=True)
        for name in ("owner", "escalate_to"):
            self.fields[name].queryset = staff.exclude(email="").order_by("username")  # type: ignore[attr-defined]

    @staticmethod
    def summary(definition: Definition) -> str:
        safety = definition.safety
        return summarise(
            [
                "Plan written" if safety.plan else "No plan",
                "crisis resources given" if safety.resources else "no crisis resources",
                f"follow-up within {safety.deadline_hours} h" * safety.monitored or "not monitored",
            ]
        )

    def team(self) -> dict[str, Any]:
        teams = SafetyTeam.objects.filter(study=self.study)
        return dict(teams.values("owner", "escalate_to").first() or {})

    def initial_values(self) -> dict[str, Any]:
        return self.document["safety"] | self.team()

    def seen(self) -> str:
        return " ".join(map(str, [super().seen(), *self.team().values()]))

    def clean(self) -> None:
        names = ("owner", "escalate_to")
        # A team is only ever replaced: a frozen version may rely on it.
        if self.team() or any(self.cleaned_data.get(name) for name in names):
            for name in names:
                if name not in self.errors and not self.cleaned_data[name]:
                    self.add_error(name, "Choose someone. A safety team needs both roles.")

    def changes(self) -> Fields:
        return {"safety": {name: self.cleaned_data.get(name) for name in Safety.model_fields}}

    def save(self, definition: Definition) -> None:
        super().save(definition)
        team = {name: self.cleaned_data[name] for name in ("owner", "escalate_to")}
        if all(team.values()):
            SafetyTeam.objects.update_or_create(study=self.study, defaults=team)


class Completion(Section):
    title = "Completion codes"
    intro = "For Prolific and similar services. Later waves get their codes under Links."
    parts = ("completion_code", "screened_out_code")

    completion_code = field_of(
        Definition,
        "completion_code",
        "Code for a completed visit",
        "Shown once everything is saved.",
    )
    screened_out_code = field_of(
        Definition, "screened_out_code", "Code for someone screened out", "Shown if not eligible."
    )

    @staticmethod
    def summary(definition: Definition) -> str:
        screened_out = (
            definition.screened_out_code and f"screened out: {definition.screened_out_code}"
        )
        return summarise([definition.completion_code, screened_out])


SECTIONS: dict[str, type[Section]] = {
    "welcome": Welcome,
    "eligibility": Eligibility,
    "consent": Consent,
    "background": Background,
    "questionnaires": Questionnaires,
    "instruments": Instruments,
    "tasks": Tasks,
    "visits": Visits,
    "safety": SafetySection,
    "completion": Completion,
    "languages": Languages,
}


def changed_sections(before: Definition, after: Definition) -> list[str]:
    return [
        name
        for name, section in SECTIONS.items()
        if any(getattr(before, part) != getattr(after, part) for part in section.parts)
    ]
