"""The form with which staff register a wave on Prolific."""

import re
from typing import Any

from django import forms

from studies.access.models import Study
from studies.protocols.models import ProlificWave, Protocol
from studies.protocols.schema import CODE
from studies.protocols.validation import MESSAGES_BY_PATTERN


class WaveForm(forms.ModelForm):
    visit = forms.ChoiceField(help_text="The visit that people complete in this wave.")

    class Meta:
        model = ProlificWave
        fields = ["prolific_id", "visit", "completion_code"]
        help_texts = {"prolific_id": "The last part of the wave's address on Prolific."}

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, instance=ProlificWave(study=study), label_suffix="")
        versions = study.protocol_set.exclude(stage=Protocol.Stage.PREVIEW).order_by("-pk")
        names = {w.name: w.name for version in versions for w in version.definition.windows}
        self.fields["visit"].choices = {"": "Choose"} | names  # type: ignore[attr-defined]

    def clean_prolific_id(self) -> str:
        typed = self.cleaned_data["prolific_id"]
        if not (typed.isascii() and typed.isalnum()):
            raise forms.ValidationError("Enter only the ID, which has letters and digits.")
        if self.instance.study.waves.filter(prolific_id__iexact=typed).exists():
            raise forms.ValidationError("This wave is registered. To change it, remove it first.")
        return typed

    def clean_completion_code(self) -> str:
        if not re.fullmatch(CODE, typed := self.cleaned_data["completion_code"]):
            raise forms.ValidationError(MESSAGES_BY_PATTERN[CODE])
        return typed
