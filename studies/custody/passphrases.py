"""Asking for a backup's passphrase."""

import os
import sys
from getpass import getpass

from analysis.errors import Refused

VARIABLE = "PATAKA_BACKUP_PASSPHRASE"


def ask(*, twice: bool = False) -> str:
    """From the environment, the keyboard, or the first line of standard input."""
    if VARIABLE in os.environ:
        return os.environ[VARIABLE]
    if not sys.stdin.isatty():
        if line := sys.stdin.readline().rstrip("\r\n"):
            return line
        raise Refused(
            f"This needs the backup's passphrase. Type it at a terminal, or set {VARIABLE}."
        )
    passphrase = getpass("Passphrase of the backup: ")
    if twice and getpass("Once more: ") != passphrase:
        raise Refused("The two passphrases differ.")
    return passphrase
