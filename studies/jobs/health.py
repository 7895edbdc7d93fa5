"""Whether the installation can take a recording and process it. It tells nothing of any study."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from django.core.files.base import ContentFile
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from pataka.storage import encrypted_storage
from studies.jobs import broker, heartbeat
from studies.jobs.registry import QUEUES

ANSWER_WITHIN_S = 2
REUSED_FOR_S = 1  # anyone may ask, and each look writes a file
PROBE, PROBE_BYTES = "health/probe", 2**18

log = logging.getLogger(__name__)


def storage_works() -> bool:
    """Whether a file can be written, which is more than a full disk allows."""
    try:
        encrypted_storage.put(PROBE, ContentFile(bytes(PROBE_BYTES)))
        encrypted_storage.delete(PROBE)
    except Exception as error:  # each kind of store has errors of its own
        log.warning("The storage cannot be written to: %s", error)
        return False
    return True


class Probe:
    """A check in a thread of its own. While it hangs, it is not started a second time."""

    def __init__(self, check: Callable[[], Any]) -> None:
        self.check, self.thread, self.lock = check, ThreadPoolExecutor(1), threading.Lock()
        self.started = -float("inf")

    def start(self) -> Probe:
        with self.lock:
            first = self.started < 0
            if first or (self.outcome.done() and time.monotonic() - self.started >= REUSED_FOR_S):
                self.outcome: Any = self.thread.submit(self._run)
                self.started = time.monotonic()
        return self

    def _run(self) -> Any:
        try:
            return self.check()
        finally:
            connection.close()

    def answer(self) -> Any:
        """None if the check has failed or is overdue."""
        outcome = self.outcome
        wait([outcome], max(0, self.started + ANSWER_WITHIN_S - time.monotonic()))
        return outcome.result() if outcome.done() and not outcome.exception() else None


PROBES = (
    Probe(lambda: (heartbeat.waits_s(), heartbeat.overdue())),
    Probe(lambda: broker.backlog(QUEUES[0])),
    Probe(storage_works),
)


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    started = [probe.start() for probe in PROBES]
    background, messages, stored = (probe.answer() for probe in started)
    waits, overdue = background or (None, None)
    checks = {
        "database": waits is not None,
        "broker": messages is not None,
        "storage": bool(stored),
        "jobs": waits is not None and heartbeat.workers_keep_up(waits),
        "scheduler": overdue == [],
    }
    well = all(checks.values())
    report = {"ok": well, **checks, "oldest_waiting_s": waits}
    return JsonResponse(report, status=200 if well else 503)
