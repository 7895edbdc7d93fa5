from argparse import ArgumentParser
from typing import Any

from axes.utils import reset
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.management import BaseCommand
from django.utils import timezone
from django_otp import devices_for_user

from studies.access import audit
from studies.access.models import account_named


class Command(BaseCommand):
    help = (
        "Remove someone's authenticator app, recovery codes and API tokens, sign them out "
        "everywhere and lift their lockout."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user: Any = account_named(username)  # `api_tokens` is added by a later app
        for device in list(devices_for_user(user, confirmed=None)):
            device.delete()
        for session in Session.objects.filter(expire_date__gt=timezone.now()):
            if session.get_decoded().get(SESSION_KEY) == str(user.pk):
                session.delete()  # or a lost phone that is still signed in could set up the new app
        reset(username=username)
        user.api_tokens.all().delete()
        audit.record(None, "reset two-factor sign-in", about=user, detail=username)
        self.stdout.write(f"{username} can sign in with their password and set up a new app.")
