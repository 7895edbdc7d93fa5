"""What a child process runs: `worker QUEUE`, `batch GROUP` or `standby MODULE`."""

import os
import sys
import threading
import time
import warnings
from importlib import import_module
from queue import SimpleQueue

import django
from django.db import close_old_connections

from pataka.installation import tune_memory

GRACE_S = 2  # for the job in hand to end by itself at a stop
_busy = threading.Lock()
_from_parent: SimpleQueue[bytes] = SimpleQueue()


def worker(queue: str) -> None:
    """A Celery worker. It runs one job at a time in this process, so it leaves no pool behind."""
    from pataka.celery import app
    from studies.jobs import broker, lifecycle, registry

    @app.task(name=broker.TASK)
    def run(pk: int) -> None:
        with _busy:
            close_old_connections()
            lifecycle.run(pk)

    if queue == "heavy":
        os.nice(5)  # pages and new recordings come first
    else:
        for warm_up in registry.WARM_UPS:
            warm_up()
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # in containers
    app.log.already_setup = True  # by Django
    app.Worker(
        queues=[queue],
        pool="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def batch(group: str) -> None:
    """Take a group's jobs straight from the database, for `run_group`."""
    from studies.jobs import lifecycle
    from studies.jobs.models import Job

    while True:
        with _busy:
            ran = lifecycle.run_next(Job.objects.filter(group=group))
        time.sleep(0 if ran else 0.05)


def _stop_with_parent() -> None:
    """The pipe closes when the parent wants a stop, and also when it is killed."""
    while message := os.read(sys.stdin.fileno(), 1024):
        _from_parent.put(message)
    try:
        if not _busy.acquire(timeout=GRACE_S):
            from studies.jobs.lifecycle import requeue_own

            requeue_own()
    finally:
        os._exit(0)


if __name__ == "__main__":
    tune_memory()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    os.environ["DJANGO_SETTINGS_MODULE"] = "pataka.settings"
    django.setup()
    match sys.argv[1:]:
        case ["worker", queue]:
            worker(queue)
        case ["batch", group]:
            batch(group)
        case ["standby", module]:
            import_module(module)
            batch(_from_parent.get().decode())
