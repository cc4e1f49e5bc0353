"""The `liftscope` command. The library is imported only when needed, so the dashboard opens quickly."""

import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from liftscope.cli import flags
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
        import_module(f"liftscope.cli.{arguments.command}").run(arguments)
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
    add = parser.add_subparsers(title="commands", required=True, metavar="COMMAND", dest="command").add_parser
    about = (
        "Analyse a study: print the findings, and write the effects, a summary, a report and a saved file."
    )
    flags.add_analyze_arguments(add("analyze", help=about, description=about))
    about = "Give new people their effects from a saved analysis and, with costs, say whom to treat."
    flags.add_score_arguments(add("score", help=about, description=about))
    return parser
