"""What the test of the services has done inside their installation."""


def start_experiment():
    """On synthetic voices, none of them analysed yet. The workers do all of it."""
    from studies.access.models import Study
    from studies.demo import voices
    from studies.experiments.models import Run
    from studies.experiments.running import start

    voices.PEOPLE, voices.TASKS_S = 24, {"rainbow": 2.0, "free_speech": 2.0}
    study = Study.objects.create(slug="voices", name="Voices")
    voices.populate(study)
    start(Run(study=study, system="landmark-ngrams", repeats=2))


def try_the_store():
    """What a name holds after two writes, and what opening it raises once it is deleted."""
    from django.core.files.base import ContentFile

    from pataka.storage import sealed_storage as store

    for content in (b"first version", b"second version"):
        store.put("trial/file", ContentFile(content))
    with store.open("trial/file") as file, store.raw.open("trial/file") as raw:
        seen = [list(store.walk("trial")), file.read().decode(), b"version" in raw.read()]
    store.delete("trial/file")
    try:
        store.open("trial/file")
    except FileNotFoundError:
        return [*seen, "missing"]
    return seen
