"""The embedded broker: a Kombu transport on files, where a message appears whole or not at all.

Kombu's own filesystem transport lets a reader see a half-written file, which ends the worker, and
for every message that it takes it lists a folder shared by all queues.
"""

import time
import uuid
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json


class Channel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        folder = self.connection.client.transport_options["folder"] / queue
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    @cached_property
    def _listed(self) -> dict[str, list[Path]]:
        """For each queue, the messages seen at the last look, oldest last."""
        return defaultdict(list)

    def _put(self, queue: str, message: dict, **kwargs: Any) -> None:
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        draft.write_text(json.dumps(message))
        draft.rename(draft.with_suffix(".msg"))

    def _get(self, queue: str, timeout: float | None = None) -> dict:
        listed = self._listed[queue]
        if not listed:
            listed += sorted(self._folder(queue).glob("*.msg"), reverse=True)
        while listed:
            # Another worker was first, or a power cut left an empty file: the sweep resends.
            with suppress(FileNotFoundError, ValueError):
                path = listed.pop()
                taken = path.rename(path.with_suffix(".taken"))
                content = taken.read_bytes()
                taken.unlink()
                return json.loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(1 for _ in self._folder(queue).glob("*.msg"))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
    polling_interval = 0.1
