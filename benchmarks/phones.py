"""Participants who send takes as the portal's script does, for the load and the fault tests."""

import hashlib
import io
import json
import socket
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection, HTTPException

import numpy as np
import soundfile
import soxr

RATE_HZ = 48_000
REQUEST_S = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def ask(port: int, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
    """The status and body of one request to loopback. Status 0 means that no answer came."""
    link = HTTPConnection("127.0.0.1", port, timeout=REQUEST_S)
    try:
        link.request(method, path, body)
        reply = link.getresponse()
        return reply.status, reply.read()
    except OSError, HTTPException:
        return 0, b""
    finally:
        link.close()


@cache
def _speech(seconds: float) -> bytes:
    from analysis.audio.synthesis import Voice, speak

    audio, file = speak(Voice(), seconds=seconds, rng=np.random.default_rng(0)), io.BytesIO()
    samples = soxr.resample(audio.samples, audio.rate, RATE_HZ)
    soundfile.write(file, samples, RATE_HZ, format="WAV", subtype="PCM_16")
    return file.getvalue()


@dataclass(frozen=True, slots=True)
class Take:
    path: str
    data: bytes
    sha256: str
    seconds: float

    @classmethod
    def spoken(cls, path: str, number: int, seconds: float) -> Take:
        """Synthetic speech in 16 bits, whose last sample is `number`, so that no two are alike."""
        data = _speech(seconds)[:-2] + number.to_bytes(2, "little")
        return cls(path, data, hashlib.sha256(data).hexdigest(), seconds)

    def offer(self, port: int) -> bool:
        """Send what the server lacks, and stop at any failure. True if it is acknowledged."""
        url = f"{self.path}?sha256={self.sha256}"
        report = json.dumps({"sample_rate_hz": RATE_HZ, "elapsed_s": self.seconds}).encode()
        status, body = ask(port, "GET", url)
        while status == 200 and not (state := json.loads(body))["stored"]:
            if (start := state["received"]) < len(self.data):
                chunk = self.data[start : start + state["chunk_bytes"]]
                status, body = ask(port, "PUT", f"{url}&offset={start}", chunk)
            else:
                status, body = ask(port, "POST", url, report)
        return status == 200 and state["stored"] == self.sha256

    def send(self, port: int, *, within_s: float = 120) -> int:
        """Offer it until it is acknowledged, and return how many tries failed."""
        deadline, failures = time.monotonic() + within_s, 0
        while not self.offer(port):
            if time.monotonic() > deadline:
                raise TimeoutError(f"A take was not acknowledged within {within_s} s")
            failures += 1
            time.sleep(0.3)
        return failures


# These two run inside an installation.


def enrol(count: int) -> list[tuple[str, str]]:
    """Open a study with one speaking task. Gives each participant's page and upload address."""
    from django.urls import reverse

    from studies.portal.links import personal_url
    from studies.protocols.definition import Task
    from tests.factories import make_enrolled, make_open_study

    task = Task(
        name="read", kind="sentences", title="Read", instructions="", prompts=("One",), longest_s=60
    )
    study = make_open_study(tasks=(task,))
    people = [make_enrolled(study) for _ in range(count)]
    return [
        (personal_url(p), reverse("portal:slot", args=[p.token, p.visits.get().pk, "read", 0]))
        for p in people
    ]


def audit(acknowledged: list[str]) -> dict[str, int]:
    """How many of the takes with these hashes are lost, doubled, or not processed exactly once."""
    from analysis.features import STANDARD_SETS
    from studies.jobs.models import Job
    from studies.recordings.computing import to_store
    from studies.recordings.intake import digest
    from studies.recordings.models import Recording

    analyses = Job.objects.filter(function__endswith=".analyse", queue="fresh", status="done")
    done = Counter(args[0] for args in analyses.values_list("args", flat=True))
    due = sorted(need.name for need in to_store(STANDARD_SETS) if need.storage == "values")
    kept, unprocessed = Counter(), 0
    for take in Recording.objects.filter(captured=True):
        with take.audio.open("rb") as file:
            kept[digest(file)] += 1
        sets = sorted(take.feature_rows.values_list("set", flat=True))
        unprocessed += (take.status, sets, done[take.pk]) != ("ready", due, 1)
    return {
        "lost": len(set(acknowledged) - set(kept)),
        "doubled": kept.total() - len(kept),
        "not processed once": unprocessed,
    }
