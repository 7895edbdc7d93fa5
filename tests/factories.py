"""Small real rows and files for tests."""

import io
from functools import cache

import numpy as np
import soundfile
from django.contrib.auth.models import User

from analysis.audio.synthesis import Voice, speak
from studies.access.models import Study
from studies.recordings.intake import add_recording


@cache
def speech_wav(seed=0, seconds=2.0):
    audio = speak(Voice(), seconds=seconds, rng=np.random.default_rng(seed))
    return wav(audio.samples, audio.rate)


def wav(samples, rate=16000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV")
    return file.getvalue()


def make_study(slug="mood", **fields):
    return Study.objects.create(slug=slug, name=slug.title(), **fields)


def make_member(study, role="owner"):
    user = User.objects.create_user(f"{study.slug}-{role}", is_staff=True)
    study.memberships.create(user=user, role=role)
    return user


def make_visit(study, code="p1", **fields):
    return study.participants.get_or_create(code=code)[0].visits.create(**fields)


def make_recording(visit, data=None, name="take.wav", **fields):
    file = io.BytesIO(speech_wav() if data is None else data)
    return add_recording(visit, file, name=name, **fields)[0]
