"""Progress on standard error, and findings on standard output."""

import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from liftscope.errors import DesignQuestion, InputError
from liftscope.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # in a label, these could command the terminal


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn only on a terminal, and wiped at the end, so that a refusal stands alone."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1000, disable=None, leave=False, bar_format=layout, miniters=0) as bar:

        def report(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(int(1000 * fraction) - bar.n)

        yield report


def say(*lines: str, indent: str = "") -> None:
    """Lines are wrapped on a terminal and left whole in a pipe or a log."""
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    for line in lines:
        print(textwrap.fill(_CONTROL.sub("", line), width, initial_indent=indent, subsequent_indent=indent))


def warn(*lines: str) -> None:
    for line in lines:
        print(_CONTROL.sub("", line), file=sys.stderr)


def flag_for(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def refusal_text(refusal: InputError) -> str:
    flag = flag_for(refusal.setting)
    if isinstance(refusal, DesignQuestion):
        lines = [
            f"  {shlex.join([flag, *_spelled(value)])}: {words}" for value, words in refusal.answers.items()
        ]
        return _CONTROL.sub("", "\n".join([f"{refusal.message} Give one of:", *lines]))
    values = " or ".join(str(value) for value in refusal.answers if value is not True)
    return f"{refusal.message} Give {f'{flag} {values}'.strip()}." if refusal.setting else refusal.message


def _spelled(value: object) -> list[str]:
    return [f"{name}={one}" for name, one in value.items()] if isinstance(value, dict) else [str(value)]
