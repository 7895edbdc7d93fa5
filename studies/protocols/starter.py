"""A small protocol that is ready to use: the PHQ-9 and one reading task."""

from django.db import transaction

from studies.access.models import Study
from studies.protocols.models import Protocol, Task
from studies.protocols.publishing import publish_consent, publish_protocol

# The opening of the Rainbow Passage (Fairbanks 1960, Voice and Articulation Drillbook).
READING = Task(
    name="rainbow",
    title="Read aloud",
    instructions="Find a quiet place and keep the microphone about a hand's length from your "
    "mouth. Read the text in your usual voice. Mistakes do not matter.",
    prompt="When the sunlight strikes raindrops in the air, they act as a prism and form a "
    "rainbow. The rainbow is a division of white light into many beautiful colors. These take "
    "the shape of a long round arch, with its path high above, and its two ends apparently "
    "beyond the horizon.",
    longest_s=90,
)

CONSENT = """\
This study looks at how mood relates to the way people speak. You will answer nine questions \
about the last two weeks and read a short text aloud. It takes about five minutes.

We keep your answers, your recording and the kind of browser that you use. The study's staff can \
see them. We do not ask for your name, but a voice can identify a person.

One question asks about thoughts of self-harm. Nobody watches the answers as they arrive, and \
nobody will contact you about them. This is not care, and you will not get a diagnosis.

Taking part is your choice. You may skip any question, and stop at any time by closing the page. \
Answers are saved as you give them."""

CRISIS_RESOURCES = """\
If you are in danger now, call your local emergency number.

United States and Canada: call or text 988.
United Kingdom and Ireland: call Samaritans on 116 123.
Australia: call Lifeline on 13 11 14.
Elsewhere: https://findahelpline.com lists free helplines."""


@transaction.atomic
def publish_starter(study: Study) -> Protocol:
    """Open a study to participants. Whatever it has already published stays in force."""
    if not study.consenttext_set.exists():
        publish_consent(study, CONSENT)
    if study.protocol_set.exists():
        return study.protocol_set.latest()
    return publish_protocol(
        study, tasks=[READING], questionnaires=["phq9"], crisis_resources=CRISIS_RESOURCES
    )
