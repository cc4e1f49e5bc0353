"""The `liftscope` command. The library is imported only when needed, so the dashboard opens quickly."""

import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from liftscope.cli import analyze, score
from liftscope.cli.terminal import refusal_text
from liftscope.errors import InputError
from liftscope.launcher import launch

REFUSED, INTERRUPTED = 2, 130


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if argv is None else argv)
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        launch(given)
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an old console lacks the minus sign and users' letters
    try:
        arguments = _parser().parse_args(given)
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; the files are written. Python flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as refusal:
        print(f"liftscope: {refusal_text(refusal)}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("liftscope: Stopped. No file was left half written.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="liftscope",
        description="See who responds to a campaign or a training, and how sure you can be. With no command, "
        "this opens the dashboard; Streamlit's flags, such as --server.port 8600, pass through.",
    )
    parser.add_argument("--version", action="version", version=f"Liftscope {version('liftscope')}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, command in (("analyze", analyze), ("score", score)):
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser
