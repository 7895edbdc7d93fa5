"""Synthetic speakers, in whom a higher PHQ-9 means slightly slower speech."""

import io

import numpy as np
import soundfile
from django.core.files import File

from analysis.audio.synthesis import Voice, speak
from studies.participants.models import Visit
from studies.recordings.intake import add_recording

TASKS_S = {"rainbow": 8.0, "free_speech": 12.0}
CLIPPED_SHARE = 0.04


def record(visit: Visit, rng: np.random.Generator) -> None:
    """A take of each task. A few are too loud."""
    voice = _voice(visit.participant.sex, visit.scores["phq9"], rng)
    for task, seconds in TASKS_S.items():
        audio, file = speak(voice, seconds=seconds, rng=rng), io.BytesIO()
        clipped = rng.random() < CLIPPED_SHARE
        gain = 4 / np.abs(audio.samples).max() if clipped else rng.uniform(0.3, 1)
        soundfile.write(file, (audio.samples * gain).clip(-1, 1), audio.rate, format="WAV")
        name, faults = f"{visit.participant}_{task}.wav", ["clipped"] if clipped else []
        add_recording(visit, File(file), name=name, task=task, captured=True, faults=faults)


def _voice(sex: str, phq9: int, rng: np.random.Generator) -> Voice:
    """Each trait moves by about one spread between people over ten points of the PHQ-9."""
    slow, halting, flat, breathy = (phq9 - 9) / 10 + rng.normal(size=4)
    return Voice(
        f0_hz=(205 if sex == "F" else 115) * rng.lognormal(0, 0.1),
        syllables_per_s=4.5 * np.exp(-0.12 * slow),
        pause_s=0.35 * np.exp(0.3 * halting),
        pitch_range_st=3 * np.exp(-0.25 * flat),
        breathiness=0.08 * np.exp(0.2 * breathy),
    )
