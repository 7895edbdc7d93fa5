"""Many participants upload 30 s takes at once to `pataka serve`, on loopback.

It makes an installation of its own, on the embedded stack, and exits non-zero on a missed target.
"""

import argparse
import io
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import soundfile

from benchmarks.harness import installation, scratch
from benchmarks.installation import LONGEST_S, served, wait_until
from benchmarks.phones import Take, ask, audit, enrol

TAKE_S = 30
IDLE_TAKES = 6
API_UPLOADS, LONG_S = 10, 600
SETTLE_S = 10  # for the workers to start: until then the server is not idle
PAGE_TARGET_MS = 300
FEATURES_TARGET_S = 2


def join_new_installation() -> None:
    import django

    os.environ.update(installation(scratch()), DJANGO_SETTINGS_MODULE="pataka.settings")
    django.setup()


def all_analysed() -> bool:
    from studies.jobs.models import Job

    return not Job.objects.filter(status__in=Job.UNFINISHED).exists()


def to_features_s(take: Take, port: int) -> float:
    """From the first byte of an upload until its features are stored."""
    start = time.perf_counter()
    take.send(port)
    wait_until(all_analysed)
    return time.perf_counter() - start


def rush(senders: list[Callable[[], int]], pages: list[str], port: int) -> tuple[list[float], int]:
    """The times of pages while all the uploads are sent at once, and how many tries failed."""
    times_ms = []
    with ThreadPoolExecutor(len(senders)) as clients:
        sending = [clients.submit(send) for send in senders]
        for page in cycle(pages):
            start = time.perf_counter()
            if (status := ask(port, "GET", page)[0]) != 200:
                raise RuntimeError(f"A page answered with status {status}")
            times_ms.append((time.perf_counter() - start) * 1000)
            if all(each.done() for each in sending):
                break
            time.sleep(0.1)
    return times_ms, sum(each.result() for each in sending)


def api_uploads(port: int) -> list[Callable[[], int]]:
    """Functions that each send one long FLAC file through the API, as a coordinator's script."""
    from django.core.files.base import ContentFile
    from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

    from studies.api.models import Token
    from studies.participants.models import Visit
    from tests.factories import make_member

    visits = Visit.objects.select_related("participant__study")[:API_UPLOADS]
    study = visits[0].participant.study
    _, secret = Token.issue(make_member(study), "load", 1)
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": MULTIPART_CONTENT}
    samples, rate = soundfile.read(io.BytesIO(Take.spoken("", 0, TAKE_S).data))
    soundfile.write(long := io.BytesIO(), np.tile(samples, LONG_S // TAKE_S), rate, format="FLAC")

    def send(body: bytes) -> int:
        url = f"http://127.0.0.1:{port}/api/v1/studies/{study.slug}/recordings"
        build_opener(ProxyHandler({})).open(Request(url, body, headers), timeout=LONGEST_S).close()
        return 0

    places = [{"participant": v.participant.code, "visit": v.name, "task": "long"} for v in visits]
    forms = [place | {"file": ContentFile(long.getvalue(), "long.flac")} for place in places]
    return [partial(send, encode_multipart(BOUNDARY, form)) for form in forms]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--participants", type=int, default=200, choices=range(1, 501), metavar="N")
    count, load = parser.parse_args().participants, os.getloadavg()[0]
    join_new_installation()
    with served(os.environ) as (_, port):
        pages, slots = zip(*enrol(IDLE_TAKES + count), strict=True)
        takes = [Take.spoken(slot, number, TAKE_S) for number, slot in enumerate(slots)]
        time.sleep(SETTLE_S)
        idle_s = [to_features_s(take, port) for take in takes[:IDLE_TAKES]]
        start = time.perf_counter()
        phones = [partial(take.send, port, within_s=LONGEST_S) for take in takes[IDLE_TAKES:]]
        times_ms, failures = rush(phones, list(pages), port)
        sent_s = time.perf_counter() - start
        wait_until(all_analysed)
        analysed_s = time.perf_counter() - start
        faults = audit([take.sha256 for take in takes])
        api_p95_ms = np.percentile(rush(api_uploads(port), list(pages), port)[0], 95)
    median_ms, p95_ms = np.percentile(times_ms, [50, 95])
    lines = [
        f"{os.cpu_count()} cores, load {load:.1f} before and {os.getloadavg()[0]:.1f} after",
        f"Upload to features when idle: median {np.median(idle_s):.2f} s, slowest "
        f"{max(idle_s):.2f} s (target {FEATURES_TARGET_S} s)",
        f"{count} takes at once: acknowledged in {sent_s:.0f} s with {failures} failed tries, "
        f"analysed in {analysed_s:.0f} s",
        f"{len(times_ms)} pages meanwhile: median {median_ms:.0f} ms, "
        f"95th percentile {p95_ms:.0f} ms (target {PAGE_TARGET_MS} ms)",
        f"Pages during {API_UPLOADS} API uploads of {LONG_S // 60} minutes each: "
        f"95th percentile {api_p95_ms:.0f} ms (target {PAGE_TARGET_MS} ms)",
        ", ".join(f"{number} {fault}" for fault, number in faults.items()),
    ]
    sys.stdout.write("\n".join([*lines, ""]))
    slow = max(p95_ms, api_p95_ms) > PAGE_TARGET_MS or max(idle_s) > FEATURES_TARGET_S
    return int(any(faults.values()) or slow)


if __name__ == "__main__":
    sys.exit(main())
