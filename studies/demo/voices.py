"""Fills a study with synthetic speakers, in whom a higher PHQ-9 means slightly slower speech."""

import io

import numpy as np
import soundfile
from django.core.files import File

from analysis.audio.synthesis import Voice, speak
from studies.access.models import Study
from studies.recordings.intake import add_recording

PEOPLE = 90
TASKS_S = {"rainbow": 8.0, "free_speech": 12.0}
DEVICES = ("Android phone", "iPhone", "Laptop")


def populate(study: Study) -> None:
    rng = np.random.default_rng(0)
    for number in range(1, PEOPLE + 1):
        sex, phq9 = str(rng.choice(["F", "M"])), min(round(rng.gamma(2, 4.5)), 27)
        person = study.participants.create(
            code=f"synthetic-{number:02}", sex=sex, age=int(rng.integers(18, 75))
        )
        visit = person.visits.create(scores={"phq9": phq9}, device=str(rng.choice(DEVICES)))
        voice = _voice(sex, phq9, rng)
        for task, seconds in TASKS_S.items():
            audio, file = speak(voice, seconds=seconds, rng=rng), io.BytesIO()
            soundfile.write(file, audio.samples * rng.uniform(0.3, 1), audio.rate, format="WAV")
            add_recording(visit, File(file), name=f"{person.code}_{task}.wav", task=task)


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
