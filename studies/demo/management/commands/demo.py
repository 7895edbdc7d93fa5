from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from studies.jobs.launch import serve
from studies.portal.links import join_url


class Command(BaseCommand):
    help = "Build a study of synthetic voices, analyse it and serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        from studies.demo.building import USERNAME, build_study, fresh_password

        self.stdout.write("Preparing a study of synthetic voices.")
        study = build_study()

        def announce(site: str) -> None:
            self.stdout.write(
                f"\nStaff site:        {site}/staff/\n"
                f"Username:          {USERNAME}\n"
                f"Password:          {fresh_password(study)}\n"
                f"Participant link:  {site}{join_url(study)}\n\n"
                "Press Ctrl-C to stop."
            )
            self.stdout.flush()

        serve("127.0.0.1", port, on_ready=announce)
