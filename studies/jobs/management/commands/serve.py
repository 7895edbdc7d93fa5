from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandParser

from studies.jobs.launch import serve


class Command(BaseCommand):
    help = "Run the web server, the workers and the scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument(
            "--web-only", action="store_true", help="where workers and scheduler run apart"
        )

    def handle(self, *, host: str, port: int, web_only: bool, **options: Any) -> None:
        serve(host, port, on_ready=self.announce, web_only=web_only)

    def announce(self, url: str) -> None:
        self.stdout.write(f"The staff site is at {url}/staff/ (Ctrl-C stops it)")
        if not get_user_model().objects.exists():
            self.stdout.write("There is no account yet. Make one with: pataka createsuperuser")
        self.stdout.flush()
