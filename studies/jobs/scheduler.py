"""Calls the functions registered with `@every`."""

import logging
import threading

from django.db import close_old_connections, connection

from studies.jobs import registry

log = logging.getLogger(__name__)


def start_schedule(stop: threading.Event) -> list[threading.Thread]:
    """Call each function now and then at its period, in its own thread so none delays another."""
    threads = [
        threading.Thread(target=_repeat, args=(function, period_s, stop), daemon=True)
        for function, period_s in registry.PERIODS_S.items()
    ]
    for thread in threads:
        thread.start()
    return threads


def _repeat(function: registry.Function, period_s: float, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            close_old_connections()
            function()
        except Exception:  # it must run again once the database is back
            log.exception("%s failed", registry.name_of(function))
        stop.wait(period_s)
    connection.close()
