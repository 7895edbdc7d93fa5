from typing import Any

from django import forms
from django.core import signing
from django.utils.translation import gettext_lazy as _

from analysis.audio import decode
from analysis.audio.containers import HEAD_BYTES, media_type
from analysis.errors import UnusableAudio
from studies.access.models import new_token
from studies.protocols.models import ConsentText
from studies.protocols.questionnaires import Questionnaire

LARGEST_TAKE_BYTES = 100 * 2**20  # over four minutes of 32-bit samples at 96 kHz


class ConsentForm(forms.Form):
    """Its ticket names the text that was shown, and makes a double tap enrol one person."""

    ticket = forms.CharField(widget=forms.HiddenInput)
    agree = forms.BooleanField(
        label=_("I am 18 or older, I have read this, and I agree to take part."),
        error_messages={"required": _("Tick the box if you would like to take part.")},
    )

    def __init__(self, text: ConsentText, data: Any = None) -> None:
        self.signer = signing.Signer(salt=f"consent-{text.pk}")
        super().__init__(data, initial={"ticket": self.signer.sign(new_token())})

    def clean_ticket(self) -> str:
        try:
            return self.signer.unsign(self.cleaned_data["ticket"])
        except signing.BadSignature:
            raise forms.ValidationError("stale ticket") from None


class QuestionnaireForm(forms.Form):
    def __init__(self, questionnaire: Questionnaire, data: Any = None, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.questionnaire = questionnaire
        for item, text in questionnaire.numbered.items():
            self.fields[item] = forms.TypedChoiceField(
                label=text,
                choices=list(enumerate(questionnaire.choices)),
                coerce=int,
                empty_value=None,
                required=False,
                widget=forms.RadioSelect,
            )

    @property
    def answers(self) -> dict[str, int]:
        return {item: answer for item, answer in self.cleaned_data.items() if answer is not None}


class TakeForm(forms.Form):
    """A take with what the browser says about it. A setting left out is stored as unknown."""

    audio = forms.FileField()
    microphone = forms.CharField(max_length=200, required=False)
    sample_rate_hz = forms.IntegerField(min_value=1, max_value=1_000_000, required=False)
    echo_cancellation = forms.NullBooleanField()
    noise_suppression = forms.NullBooleanField()
    auto_gain_control = forms.NullBooleanField()

    def clean_audio(self) -> Any:
        audio = self.cleaned_data["audio"]
        if audio.size > LARGEST_TAKE_BYTES:
            raise forms.ValidationError(_("The recording is too long. Please record it again."))
        try:
            if media_type(audio.read(HEAD_BYTES))[1] != ".wav":
                raise UnusableAudio("it is not a WAV file")
            decode(audio.file)  # now, while the person is still here to try again
        except UnusableAudio as reason:
            message = _("We could not use that recording: %(reason)s. Please try again.")
            raise forms.ValidationError(message, params={"reason": reason}) from reason
        return audio
