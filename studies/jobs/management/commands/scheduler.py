from typing import Any

from django.core.management.base import BaseCommand

from studies.jobs.launch import work


class Command(BaseCommand):
    help = "Run the periodic work, beside `serve --web-only`. One is enough for an installation."

    def handle(self, **options: Any) -> None:
        work([], schedule=True, on_ready=self.announce)

    def announce(self) -> None:
        self.stdout.write("The scheduler is running")
        self.stdout.flush()
