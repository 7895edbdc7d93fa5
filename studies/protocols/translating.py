"""The editor's sections for a study's languages and for its texts in one of them."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.editing import Fields, Section
from studies.protocols.fields import Paragraphs
from studies.protocols.languages import NAMES, language_name, to_translate
from studies.protocols.rows import Row
from studies.protocols.schema import LANGUAGE, normalise_newlines
from studies.protocols.translator import is_rtl
from studies.protocols.validation import MESSAGES_BY_PATTERN, Error, Location
from studies.staff.forms import CHANGED_MEANWHILE, fingerprint

NO_LONGER_USED = "No longer used: copy what you need, then empty the box"
LANGUAGE_REMOVED = "Someone removed this language meanwhile. Save again to bring it back."


class Languages(Section):
    title = "Languages"
    intro = "Participants can choose among these. Add a language, then translate its texts."
    parts = ("language", "translations")

    language = forms.ChoiceField(label="Your own texts are written in")
    add = forms.ChoiceField(label="Add a language")
    code = forms.CharField(label="Or one that is not listed, by its code", help_text="Such as zu.")
    remove = forms.MultipleChoiceField(
        label="Remove, with its translations", widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        offered = {code: language_name(code) for code in self.definition.languages}
        every = sorted((NAMES | offered).items(), key=lambda pair: pair[1])
        fields: dict[str, Any] = self.fields
        fields["language"].choices, fields["add"].choices = every, [("", "None"), *every]
        counts = {code: len(known) for code, known in self.definition.translations.items()}
        fields["remove"].choices = [
            (code, f"{name} ({counts[code]} translated)") for code, name in [*offered.items()][1:]
        ]
        if len(offered) == 1:
            del fields["remove"]

    @staticmethod
    def summary(definition: Definition) -> str:
        return " · ".join(map(language_name, definition.languages))

    def locate(self, location: Location) -> Location | None:
        return location if location[0] == "language" else None

    def clean_code(self) -> str:
        code = self.cleaned_data["code"].lower().replace("_", "-")
        if code and not re.fullmatch(LANGUAGE, code):
            raise forms.ValidationError(MESSAGES_BY_PATTERN[LANGUAGE])
        return code

    def changes(self) -> Fields:
        typed = self.cleaned_data
        added: Fields = {code: {} for code in (typed.get("add"), typed.get("code")) if code}
        translations = added | self.document["translations"]
        for code in typed.get("remove", ()):
            del translations[code]
        return {"language": typed.get("language"), "translations": translations}


class TranslationRow(Row):
    """It carries its original, so a translation stays with it however the draft has changed."""

    original = Paragraphs(widget=forms.HiddenInput)
    stored = Paragraphs(widget=forms.HiddenInput)  # the translation when the page was made
    translation = Paragraphs()
    place = ""


class Translation(Section):
    """Saves only the rows that were changed, so several people can translate at once."""

    intro = (
        "A text that you leave empty is shown as it was written. Keep anything like %(time)s as it "
        "is: Pataka puts a value there."
    )
    page = "protocols/translation.html"
    row_form = TranslationRow
    rows: list[TranslationRow]  # type: ignore[assignment]

    def __init__(
        self,
        study: Study,
        data: QueryDict | None,
        language: str,
        proposed: Mapping[str, str] | None = None,
    ) -> None:
        """`proposed` fills boxes with translations from a file, which are not saved yet."""
        self.language, self.title = language, f"Texts in {language_name(language)}"
        self.proposed, self.direction = proposed or {}, "rtl" if is_rtl(language) else "ltr"
        super().__init__(study, data.copy() if data else data)
        for row in self.rows:
            original = normalise_newlines(row["original"].value() or "")
            row.place = self.places.get(original, NO_LONGER_USED)

    @cached_property
    def places(self) -> dict[str, str]:
        return to_translate(self.study, self.definition, self.language)

    @property
    def known(self) -> dict[str, str]:
        return self.document["translations"].get(self.language, {})

    def seen(self) -> str:
        return fingerprint(self.language in self.definition.languages)

    def items(self) -> list[Fields]:
        """Translations of texts that have since changed come last, to copy from."""
        texts = dict.fromkeys(self.places, "") | self.known | dict(self.proposed)
        return [
            {"original": text, "stored": self.known.get(text, ""), "translation": translation}
            for text, translation in texts.items()
        ]

    def changes(self) -> Fields:
        known = dict(self.known)
        for row in self.rows:
            original, seen, typed = row.item().values()
            current = known.get(original, "")
            if typed == seen:
                continue
            if current not in (seen, typed):
                row.add_error("translation", CHANGED_MEANWHILE.format(current))
                row.data[row.add_prefix("stored")] = current  # type: ignore[index]
            known[original] = typed
        known = {text: translation for text, translation in known.items() if translation}
        return {"translations": self.document["translations"] | {self.language: known}}

    def show_conflict(self, *args: str) -> None:
        self.add_error(None, LANGUAGE_REMOVED)
        for row in self.rows:  # so that saving again stores every box
            row.data[row.add_prefix("stored")] = ""  # type: ignore[index]

    def locate(self, location: Location) -> Location | None:
        return location if location[:2] == ("translations", self.language) else None

    def show_error(self, location: Location, message: str) -> None:
        for row in self.rows:
            if row.cleaned_data.get("original") == location[-1]:
                return row.add_error("translation", message)
        return self.add_error(None, str(Error(location, message)))
