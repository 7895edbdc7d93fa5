"""What the commands that analyse a study have in common."""

import textwrap
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.core.management import BaseCommand, CommandParser

from analysis.systems import DEFAULT_SYSTEM, SYSTEMS


class AnalysisCommand(BaseCommand):
    """A command that takes --study."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        first = ArgumentParser(add_help=False)
        first.add_argument("--study", required=True, metavar="SLUG")
        return super().create_parser(prog_name, subcommand, parents=[first], **kwargs)


def add_system_arguments(parser: ArgumentParser) -> None:
    """Add --system and --option. The help lists the systems, which loads them only then."""
    parser.add_argument(
        "--system", default=DEFAULT_SYSTEM, metavar="NAME", help=f"default: {DEFAULT_SYSTEM}"
    )
    parser.add_argument(
        "--option",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="of the system, as listed below; may be repeated",
    )
    usual = parser.format_help
    parser.format_help = lambda: f"{usual()}\n{_systems_text()}"  # type: ignore[method-assign]


def _systems_text() -> str:
    lines = ["systems and their options, with the default first:"]
    for name, recipe in sorted(SYSTEMS.items()):
        lines.append(f"  {name}")
        for option, values in recipe.options.items():
            other = f" | {recipe.hints[option]}" if option in recipe.hints else ""
            text = f"{option}: {' | '.join(values)}{other}"
            lines += textwrap.wrap(text, 79, initial_indent=" " * 6, subsequent_indent=" " * 8)
    return "\n".join([*lines, ""])


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” is not NAME=VALUE")
    return name.strip(), value.strip()
