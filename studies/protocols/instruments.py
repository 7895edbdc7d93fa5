"""The editor's sections for a study's own questionnaires."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.editing import Fields, Section, unused_name
from studies.protocols.fields import BandsField, Paragraphs, field_of, summarise
from studies.protocols.questionnaires import Item, Questionnaire
from studies.protocols.rows import SHORT_NAME, Row
from studies.protocols.scales import RESERVED_NAMES, scales_of
from studies.protocols.starter import with_matching_consent
from studies.protocols.validation import Location
from studies.staff.forms import fingerprint

NEW = "new-questionnaire"  # no short name has a hyphen
SCORED_CHOICE = re.compile(r"(\d{1,9})\s*=\s*(.*)")


class ChoicesField(Paragraphs):
    """Lines such as "0 = Never", cleaned to a questionnaire's `choices` and `points`."""

    def to_python(self, value: Any) -> Any:
        lines = [line.strip() for line in super().to_python(value).split("\n") if line.strip()]
        scored = [found for line in lines if (found := SCORED_CHOICE.fullmatch(line))]
        if not scored:
            return {"choices": lines, "points": []}
        if len(scored) < len(lines):
            raise forms.ValidationError("Give points for every choice, or for none.")
        return {"choices": [m[2] for m in scored], "points": [int(m[1]) for m in scored]}

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        choices, points = value["choices"], value["points"]
        if not points and not any(map(SCORED_CHOICE.fullmatch, choices)):
            return "\n".join(choices)
        pairs = zip(points or range(len(choices)), choices, strict=True)
        return "\n".join(f"{each} = {text}" for each, text in pairs)


class SubscalesField(forms.CharField):
    def to_python(self, value: Any) -> Any:
        names = (name.lower().split() for name in (super().to_python(value) or "").split(","))
        return ["_".join(words) for words in names if words]

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value


def _for_form(part: Fields) -> Fields:
    """Join an item's or a questionnaire's choices and points, as `ChoicesField` takes them."""
    return part | {"choices": {name: part[name] for name in ("choices", "points")}}


def _from_form(typed: Fields) -> Fields:
    return typed | (typed["choices"] or {"choices": []})


class ItemRow(Row):
    heading = "Item"
    additions = {"Add an item": {}}

    text = field_of(Item, "text", "Wording")
    subscales = SubscalesField(label="Subscales", help_text="If any, with commas between them.")
    reversed = field_of(Item, "reversed", "Scored in reverse")
    self_harm = field_of(
        Item, "self_harm", "Asks about self-harm: any score above its lowest is a report"
    )
    choices = ChoicesField(
        label="Choices for this item", help_text="If empty, the choices above are used."
    )

    def item(self) -> Fields:
        return _from_form(super().item())


class Instrument(Section):
    intro = (
        "Its total is the sum of its items' points. Use only a questionnaire that you have the "
        "right to use. Once people have enrolled, a change to its scoring needs a new short name."
    )
    list_name, row_form = "items", ItemRow

    title = field_of(Questionnaire, "title", "Title", "For staff and reports.")  # type: ignore[assignment]
    name = field_of(Questionnaire, "name", "Short name", SHORT_NAME)
    stem = field_of(Questionnaire, "stem", "Instruction", "Shown above every item.")
    choices = ChoicesField(
        label="Choices",
        help_text="One per line, in the order shown. They count 0, 1, 2 and so on, unless you "
        "give points, as in “1 = Never”.",
    )
    bands = BandsField(
        label="Bands",
        help_text="Each band's lowest total, one per line, as in “10 = moderate”. For a subscale, "
        "put its name first: “anxiety 8 = mild”.",
    )
    remission = field_of(Questionnaire, "remission", "Remission is a total of at most", "Optional.")
    most_skipped = field_of(
        Questionnaire,
        "most_skipped",
        "Items that may be skipped",
        "Up to this many, the total is prorated. With more there is no total.",
    )
    credit = field_of(Questionnaire, "credit", "Credit", "Its authors or copyright line.")

    def __init__(self, study: Study, data: QueryDict | None, name: str) -> None:
        self.stored_name = name
        super().__init__(study, data)
        self.title = self.stored.get("title", "A new questionnaire")

    @property
    def index(self) -> int:
        """Its place in the definition's list. One that is new, or was removed, comes last."""
        names = [each.name for each in self.definition.instruments]
        return names.index(self.stored_name) if self.stored_name in names else len(names)

    @property
    def stored(self) -> Fields:
        return next(iter(self.document["instruments"][self.index :]), {})

    def initial_values(self) -> Fields:
        return _for_form(self.stored) if self.stored else {}

    def items(self) -> list[Fields]:
        return [_for_form(item) for item in self.stored["items"]] if self.stored else [{}]

    def seen(self) -> str:
        return fingerprint(self.stored)

    def changes(self) -> Fields:
        typed = _from_form({name: self.cleaned_data.get(name) for name in self.fields})
        instruments = list(self.document["instruments"])
        taken = {*RESERVED_NAMES, *scales_of(self.study), *self.definition.asked}
        name = typed["name"] or unused_name(typed["title"] or "", taken, "questionnaire")
        typed |= {"name": name, "items": self.typed_items(), "bands": typed["bands"] or []}
        instruments[self.index : self.index + 1] = [typed]
        return {"instruments": instruments}

    def locate(self, location: Location) -> Location | None:
        return location[2:] if location[:2] == ("instruments", self.index) else None

    def save(self, definition: Definition) -> None:
        self.title = self.cleaned_data["title"]
        super().save(with_matching_consent(definition))


class InstrumentRow(Row):
    name = forms.CharField(widget=forms.HiddenInput)
    title = forms.CharField(widget=forms.HiddenInput)

    @property
    def heading(self) -> str:  # type: ignore[override]
        return self["title"].value()


class Instruments(Section):
    title = "Your own scored questionnaires"
    intro = "Asked at every visit, in this order, after the built-in ones."
    page = "protocols/instruments.html"
    parts = ("instruments",)
    list_name, row_form = "instruments", InstrumentRow

    @staticmethod
    def summary(definition: Definition) -> str:
        return summarise(each.title for each in definition.instruments)

    def changes(self) -> Fields:
        stored = {each["name"]: each for each in self.document["instruments"]}
        names = (item["name"] for item in self.typed_items())
        return {"instruments": [stored[name] for name in names if name in stored]}

    def locate(self, location: Location) -> Location | None:
        return None

    def save(self, definition: Definition) -> None:
        super().save(with_matching_consent(definition))
