from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from analysis.errors import Refused
from pataka.fields import without_encrypted
from studies.access.models import study_named
from studies.custody import erasure
from studies.custody.verification import check_store


class Command(BaseCommand):
    help = "Permanently erase one participant and everything derived from their data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("participant", help="their code")
        parser.add_argument("--study", required=True, metavar="SLUG")

    def handle(self, *args: Any, participant: str, study: str, **options: Any) -> None:
        people = without_encrypted(study_named(study).participants.filter(code=participant))
        if (person := people.first()) is None:
            raise Refused(f"Study {study} has no participant “{participant}”.")
        check_store()
        erasure.request(person)
        erasure.erase(person)
        waiting = "Their audio is erased. The rest will be once their safety case is closed."
        self.stdout.write(waiting if people.exists() else f"Erased {participant}.")
