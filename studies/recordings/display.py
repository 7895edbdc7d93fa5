"""What a recording's staff page shows."""

import math
from typing import Any

from analysis.errors import Refused
from analysis.features.definitions import RATIO, define
from analysis.landmarks import Landmarks
from studies.recordings.models import Recording
from studies.recordings.playback import Sound
from studies.recordings.stores import latest_features, load_features, load_landmarks, load_phrases

WIDEST_VIEW_S = 120
MARGIN_S = 0.01  # the spectrogram's windows reach past the view's edges
MEASURES = {
    "duration_s": ("Length", "{:.2f} s"),
    "speech_s": ("Speech", "{:.2f} s"),
    "level_dbfs": ("Average level", "{:.1f} dBFS"),
    "peak_dbfs": ("Peak level", "{:.1f} dBFS"),
    "noise_dbfs": ("Background noise", "{:.1f} dBFS"),
    "snr_db": ("Speech above the noise", "{:.1f} dB"),
    "clipped_fraction": ("Clipped samples", "{:.2%}"),
    "dropout_s": ("Dropouts", "{:.2f} s"),
    "bandwidth_hz": ("Bandwidth", "{:,.0f} Hz"),
}
SPEECH_MEASURES = {
    "prosody": {
        "prosody_time_to_speech_s": "Time until speech starts",
        "prosody_speaking_time_s": "Speaking time",
        "prosody_longest_phonation_s": "Longest unbroken sound",
        "prosody_pause_share": "Pause share",
        "prosody_speech_rate": "Speech rate",
        "prosody_articulation_rate": "Articulation rate",
    },
    "stroop": {
        "stroop_congruent_rt_s": "Response time, congruent words",
        "stroop_incongruent_rt_s": "Response time, incongruent words",
        "stroop_interference_s": "Interference",
    },
}
SETTINGS = {
    "sample_rate_hz": "Sample rate (Hz)",
    "device_rate_hz": "Microphone's rate (Hz)",
    "device_channels": "Microphone's channels",
    "bandwidth_hz": "Bandwidth (Hz)",
    "elapsed_s": "Length by the clock (s)",
    "auto_gain_control": "Automatic gain",
}
FAULTS = {
    "silent": "Silent",
    "no_voice": "No voice above the room's noise",
    "clipped": "Too loud: clipped",
    "gaps": "Gaps in the sound",
    "duplicate": "The same audio as another recording",
    "interrupted": "Interrupted",
    "short": "Shorter than the task asks",
}


def quality_rows(recording: Recording) -> list[tuple[str, str]]:
    row = latest_features("quality").filter(recording=recording).first()
    values = row.values if row else {}
    return [
        (title, "Not measurable" if values[name] is None else form.format(values[name]))
        for name, (title, form) in MEASURES.items()
        if name in values
    ]


def speech_rows(recording: Recording) -> list[tuple[str, str, str]]:
    """The title, value and definition of each main speech measure that the recording has."""
    rows = []
    for name, titles in SPEECH_MEASURES.items():
        values = load_features([recording.pk], name).get(recording.pk, {})
        for column, title in titles.items():
            if math.isfinite(value := values.get(column, math.nan)) and (
                of := define(column, name)
            ):
                text = f"{value:.0%}" if of.unit == RATIO else f"{value:.2f} {of.unit}"
                rows.append((title, text, of.text))
    return rows


def capture_rows(recording: Recording) -> list[tuple[str, Any]]:
    return [
        (SETTINGS.get(name, name.replace("_", " ").capitalize()), _brief(value))
        for name, value in sorted(recording.capture.items())
        if name != "format" and value not in (None, "", [])
    ]


def _brief(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:g}"
    return len(value) if isinstance(value, list) else value


def landmarks_of(recording: Recording) -> Landmarks | None:
    return load_landmarks([recording.pk]).get(recording.pk)


def figure_json(sound: Sound, start_s: float, end_s: float) -> str:
    """The picture of a stretch, for which only that stretch is held in memory."""
    from analysis.landmarks.picture import figure

    duration_s = sound.recording.duration_s or 0
    if not (0 <= start_s < min(end_s, duration_s) and end_s - start_s <= WIDEST_VIEW_S + MARGIN_S):
        raise Refused(f"choose up to {WIDEST_VIEW_S} s between 0 and {duration_s:g} s")
    first = max(round((start_s - MARGIN_S) * sound.rate), 0)
    last = min(round((end_s + MARGIN_S) * sound.rate), sound.length)
    marks = landmarks_of(sound.recording) or Landmarks.of([], duration_s=duration_s)
    audio, audio_start_s = sound.stretch(first, last), first / sound.rate
    phrases = load_phrases([sound.recording.pk]).get(sound.recording.pk, [])
    view = {"start_s": start_s, "end_s": end_s, "audio_start_s": audio_start_s}
    return figure(audio, marks, speech_s=phrases, **view).to_json()
