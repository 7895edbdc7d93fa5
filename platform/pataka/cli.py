"""The `pataka` command. Django is imported only for the commands that need it."""

import ast
import os
import sys
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path

import studies
from analysis.errors import Refused
from pataka import installation

OFFLINE = {
    "landmarks": "Detect the landmarks in audio files. Needs no database.",
    "features": "Measure audio files into a table of features. Needs no database.",
    "score": "Score audio files with a trained model. Needs no database.",
    "fetch_weights": "Download Whisper's weights ahead of time. Needs no database.",
}
FROM_DJANGO = {
    "createsuperuser": "Make an account for the staff site.",
    "changepassword": "Set a new password for a staff account.",
    "migrate": "Bring the database up to date after an upgrade.",
}
SERVERS = {"serve", "demo"}
NEED_NO_TABLES = {"check", "diffsettings", "makemigrations", "showmigrations"}
NEED_AN_INSTALLATION = {"backup", "erase", "export_study", "rotate_key", "verify"}


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its exit status. A failure that is no bug is told in one line."""
    installation.tune_memory()
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except Refused as reason:
        return _fail(str(reason))
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def _fail(message: str) -> int:
    sys.stderr.write(f"pataka: {' '.join(message.split())}\n")
    return 1


def _dispatch(argv: list[str]) -> int:
    match argv:
        case [] | ["help" | "-h" | "--help"]:
            sys.stdout.write(_overview())
        case ["version" | "--version"]:
            sys.stdout.write(f"pataka {version('pataka')}\n")
        case ["help", command]:
            return _dispatch([command, "--help"])
        case [command, *_] if command in OFFLINE:
            installation.cache_compiled_code()
            from pataka import offline

            return offline.main(argv)
        case _:
            _manage(argv)
    return 0


def _manage(argv: list[str]) -> None:
    command, wants_help = argv[0], bool({"-h", "--help"} & set(argv))
    if command in NEED_AN_INSTALLATION and not wants_help:
        installation.require_existing()
    os.environ["DJANGO_SETTINGS_MODULE"] = "pataka.settings"
    import django
    from django.core.management import get_commands
    from django.db import DatabaseError, OperationalError

    django.setup()
    from pataka.startup import prepare

    if command not in get_commands():
        close = get_close_matches(command, [*OFFLINE, *get_commands()], n=1)
        advice = f"Did you mean {close[0]}?" if close else "pataka --help lists them."
        raise Refused(f"There is no command {command!r}. {advice}")
    if wants_help:
        _print_help(command)
        return
    try:
        if command not in NEED_NO_TABLES:
            prepare(command)
        _execute(argv)
    except DatabaseError as error:
        if type(error) not in (OperationalError, DatabaseError):  # the other kinds are our bugs
            raise
        cause = str(error).partition("\n")[0]
        raise Refused(f"Cannot use the database: {cause}") from error


def _execute(argv: list[str]) -> None:
    from django.core.management import execute_from_command_line, get_commands

    # Django's checks load every page's code, which takes longer than many a command.
    is_batch = get_commands()[argv[0]].startswith("studies.") and argv[0] not in SERVERS
    execute_from_command_line(["pataka", argv[0], *["--skip-checks"] * is_batch, *argv[1:]])


def _print_help(name: str) -> None:
    """A command's own options, without those that Django adds to every command."""
    from django.core.management import get_commands, load_command_class
    from django.core.management.base import DjangoHelpFormatter

    command = load_command_class(get_commands()[name], name)
    command.suppressed_base_arguments = DjangoHelpFormatter.show_last
    command.requires_system_checks = []  # which drops --skip-checks
    command.print_help("pataka", name)


def _overview() -> str:
    files = Path(studies.__file__).parent.glob("*/management/commands/[!_]*.py")
    commands = {path.stem: _summary(path) for path in files} | OFFLINE | FROM_DJANGO
    lines = "".join(f"  {name:<17}{summary}\n" for name, summary in sorted(commands.items()))
    return (
        "Pataka: a platform for research on depression and speech.\n\n"
        f"usage: pataka COMMAND [options]\n\n{lines}\n"
        "pataka COMMAND --help gives its options. Django's other commands work too.\n"
    )


def _summary(command_file: Path) -> str:
    """The first sentence of a command's `help`, read from its source, as importing is slow."""
    for node in ast.walk(ast.parse(command_file.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return " ".join(text.split()).partition(". ")[0].removesuffix(".") + "."
    return ""
