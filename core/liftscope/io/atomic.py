"""Writing that leaves either the whole new file or the old one."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from liftscope.errors import InputError

Place = str | os.PathLike[str] | IO[bytes]


@contextmanager
def replacing(place: Place) -> Iterator[IO[bytes]]:
    """A stream that takes the path's place only if the block ends well. An open file is used as it is."""
    if not isinstance(place, str | os.PathLike):
        yield place
        return
    path = Path(place).expanduser()
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        path = path.resolve()
        draft = path.with_name(f".liftscope-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as stream:
                if path.exists():
                    shutil.copymode(path, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(place, error) from error


def cannot_write(path: object, error: OSError) -> InputError:
    return InputError(
        f"'{path}' cannot be written ({(error.strerror or str(error)).lower()}). Check that its folder "
        "exists, that you may write there, and that no other program has the file open."
    )


def refuse_overwriting(outputs: Iterable[object], inputs: Sequence[object]) -> None:
    for output in outputs:
        if is_among(output, inputs):
            raise InputError(f"Writing '{output}' would overwrite an input. Choose another place for it.")


def is_among(place: object, places: Iterable[object]) -> bool:
    """Compares the files themselves, so that a link or another spelling of the path is caught too."""
    return any(one.samefile(other) for one in _existing([place]) for other in _existing(places))


def _existing(places: Iterable[object]) -> list[Path]:
    paths = (Path(one).expanduser() for one in places if isinstance(one, str | os.PathLike))
    return [path for path in paths if path.exists()]
