"""Small real rows and files for tests."""

import io
from functools import cache

import numpy as np
import soundfile
from django.contrib.auth.models import User

from analysis.audio.synthesis import Voice, speak
from studies.access.models import Study, new_token
from studies.participants import enrolment
from studies.protocols.definition import Definition
from studies.protocols.models import latest
from studies.protocols.publishing import freeze
from studies.protocols.starter import STARTER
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


def make_member(study, role="owner", **grants):
    user = User.objects.create_user(f"{study.slug}-{role}", is_staff=True)
    study.memberships.create(user=user, role=role, **grants)
    return user


def make_visit(study, code="p1", **fields):
    return study.participants.get_or_create(code=code)[0].visits.create(**fields)


def make_recording(visit, data=None, name="take.wav", **fields):
    file = io.BytesIO(speech_wav() if data is None else data)
    return add_recording(visit, file, name=name, **fields)[0]


def make_definition(**changes):
    """The starter protocol with a safety plan, and these changes."""
    safety = STARTER.safety.model_dump() | {"plan": "Call them within a day."}
    return Definition.model_validate(STARTER.model_dump() | {"safety": safety} | changes)


def make_open_study(study=None, **changes):
    study = study or make_study()
    freeze(study, make_definition(**changes))
    return study


def make_enrolled(study, **fields):
    """Someone who has consented, with their first visit open."""
    protocol = latest(study)
    person = enrolment.begin(protocol, token=new_token())
    vars(person).update(eligible=True, contact_asked=True, **fields)
    person.save()
    enrolment.give_consent(person, protocol.consent, chosen=[])
    person.refresh_from_db()
    return person
