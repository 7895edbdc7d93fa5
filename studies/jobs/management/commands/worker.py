from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from analysis.errors import Refused
from studies.jobs.launch import work, worker_queues
from studies.jobs.registry import QUEUES


class Command(BaseCommand):
    help = "Run background jobs, beside `serve --web-only`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="default: both")
        parser.add_argument(
            "--processes", type=int, help="default: 1 for fresh, one a core for heavy"
        )

    def handle(self, *, queue: str | None, processes: int | None, **options: Any) -> None:
        if processes is not None and not 1 <= processes <= 256:
            raise Refused(f"--processes takes a number from 1 to 256, got {processes}.")
        chosen = [queue] if queue else QUEUES
        queues = [name for each in chosen for name in worker_queues(each, processes)]
        work(queues, schedule=False, on_ready=lambda: self.announce(queues))

    def announce(self, queues: list[str]) -> None:
        self.stdout.write(f"Workers are running: {', '.join(queues)}")
        self.stdout.flush()
