"""Jobs whose effects can be seen from another process: they write lines to a file."""

import os
import signal
import time
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from analysis.errors import Refused
from studies.jobs.queue import cancel, enqueue, enqueue_many, job


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@job()
def note(path, text):
    with Path(path).open("a") as file:
        file.write(f"{text}\n")


@job()
def meet(path, count):
    note(path, os.getpid())
    until(lambda: len(lines(path)) >= count)


def note_failure(path, *arguments_and_message):
    note(path, f"failed: {arguments_and_message[-1]}")


@job(on_failure=note_failure)
def refuse(path, message):
    note(path, "tried")
    raise Refused(message)


@job(on_failure=note_failure)
def stumble(path, times):
    note(path, "tried")
    if len(lines(path)) <= times:
        raise KeyError("slip")


@job(on_failure=note_failure, may_crash=True)
def crash(path, times):
    note(path, "tried")
    if len(lines(path)) <= times:
        os.kill(os.getpid(), signal.SIGKILL)


def measure_together(numbers, path):
    note(path, " ".join(map(str, numbers)))
    if 40 in numbers:
        os.kill(os.getpid(), signal.SIGKILL)
    if 20 in numbers:
        raise Refused("Not 20.")


@job(may_crash=True, together=measure_together)
def measure(number, path):
    measure_together([number], path)


@job()
def store(name):
    default_storage.save(name, ContentFile(b"frames"))


@job(queue="heavy")
def linger(path):
    """Runs until the test writes a line that says stop."""
    note(path, os.getpid())
    until(lambda: "stop" in lines(path))


@job()
def fan_out(path, count):
    enqueue_many(note, [(path, n) for n in range(count)], group="", then=(note, (path, "last")))


@job()
def note_process(path):
    note(path, f"{os.getpid()} {os.environ.get('OPENBLAS_NUM_THREADS')}")


@job()
def cancel_then_add(path, group):
    cancel(group)
    enqueue(note, path, "added")
