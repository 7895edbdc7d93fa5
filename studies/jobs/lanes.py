"""Gives uploads threads of their own, so that a page never waits in line behind them."""

from typing import Any

from waitress.task import ThreadedTaskDispatcher

PAGE_THREADS = 8
UPLOAD_THREADS = 2  # more would only take the interpreter's lock away from the pages


class Lanes:
    """A task dispatcher for Waitress. An upload is a request that names its file's hash."""

    def __init__(self) -> None:
        self.pages, self.uploads = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self.pages.set_thread_count(PAGE_THREADS)
        self.uploads.set_thread_count(UPLOAD_THREADS)

    def add_task(self, channel: Any) -> None:
        query = getattr(channel.requests[0], "query", "")  # a malformed request has none
        (self.uploads if "sha256=" in query else self.pages).add_task(channel)

    def shutdown(self, *, timeout: float) -> None:
        for lane in (self.uploads, self.pages):
            lane.shutdown(timeout=timeout)
