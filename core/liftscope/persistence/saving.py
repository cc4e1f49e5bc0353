"""The saved file: a zip of a manifest, a JSON document, and its tables, arrays and models."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

import safetensors.numpy

from liftscope.errors import InputError
from liftscope.io.atomic import Place, replacing
from liftscope.io.source import name_of
from liftscope.persistence import version_1
from liftscope.persistence.documents import Reader, Writer, storable
from liftscope.persistence.schema import CONTENTS
from liftscope.persistence.values import Packer, Unpacker
from liftscope.spec import AnalysisSpec, File

if TYPE_CHECKING:
    from liftscope.transfer.sources import Sources

Holds = Literal["analysis", "sources"]

VERSION = 2
MOST_BYTES = 8 * 1000**3  # unpacked
MOST_JSON_BYTES = 200 * 1000**2  # JSON takes many times its size in memory
_MANIFEST, _DOCUMENT, _ARRAYS = "liftscope.json", "document.json", "arrays.safetensors"
_CELLS = ("cells", "among_cells")
_WHERE_TO_OPEN = {
    "analysis": "an analysis, not fitted sources. Open it as a saved analysis",
    "sources": "fitted sources, not an analysis. Give it as the earlier studies of a transfer",
}


def save(contents: Mapping[str, Any], place: Place, *, holds: Holds, rows: bool) -> None:
    """`contents` is as the schema lists it; an analysis also has `spec`, `among` and their cells."""
    with replacing(place) as stream, zipfile.ZipFile(stream, "w") as archive:

        def write(name: str, data: bytes) -> None:
            if name.endswith(".json") and len(data) > MOST_JSON_BYTES:
                raise _too_large_to_save()
            # Parquet is packed already, and weights and effects hardly shrink.
            packed = name.endswith((".json", ".ubj", ".skops"))
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED, 1)

        packer = Packer(write, rows=rows)
        writer = Writer(packer, rows=rows)
        document = {key: writer.write(contents[key], shape) for key, shape in CONTENTS[holds].items()}
        if holds == "analysis":
            among = contents["among"]
            document["spec"] = contents["spec"].model_dump(mode="json")
            document["among"] = None if among is None else packer.pack(storable(among))
            document |= {key: packer.pack_cells(contents[key] if rows else None) for key in _CELLS}
        document |= {"shared": writer.shared, "parts": packer.parts}
        write(_DOCUMENT, json.dumps(document, allow_nan=False).encode())
        write(_ARRAYS, safetensors.numpy.save(packer.arrays))
        if packer.size + sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise _too_large_to_save()
        manifest = {
            "version": VERSION,
            "holds": holds,
            "rows": writer.holds_rows or document.get("among") is not None,
            "written_by": f"Liftscope {version('liftscope')}",
        }
        write(_MANIFEST, json.dumps(manifest, indent=2).encode())


def load(place: Place, *, holds: Holds) -> dict[str, Any]:
    """The contents that `save` was given. Anything but a sound file of that kind is refused."""
    name = name_of(place)
    try:
        with ExitStack() as stack:
            stream = _opened(place, stack)
            if stream.read(4) != b"PK\x03\x04":
                raise _not_ours(name)
            return _read(stack.enter_context(zipfile.ZipFile(stream)), name, holds)
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # each of the formats inside has its own ways to object
        raise _damaged(name) from error


def save_sources(sources: "Sources", file: Place, *, rows: bool = True) -> None:
    """Fitted earlier studies, to a path or an open file. With `rows=False` it holds no one's row."""
    from liftscope.transfer.sources import Sources

    if not isinstance(sources, Sources):
        raise InputError("The first argument must come from liftscope.fit_sources.")
    save({"sources": sources}, file, holds="sources", rows=rows)


def load_sources(file: Place) -> "Sources":
    origin = AnalysisSpec(earlier=File(name=name_of(file)))
    return replace(load(file, holds="sources")["sources"], origin=origin)


def is_saved_file(path: str | os.PathLike[str]) -> bool:
    """Whether this is one of Liftscope's own files rather than a table."""
    if Path(path).suffix.lower() == ".liftscope":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _opened(place: Place, stack: ExitStack) -> IO[bytes]:
    if isinstance(place, str | os.PathLike):
        try:
            place = stack.enter_context(Path(place).expanduser().open("rb"))
        except OSError as error:
            reason = (error.strerror or "").lower()
            raise InputError(f"'{place}' cannot be opened ({reason}). Check its name and folder.") from None
    if not hasattr(place, "read") or isinstance(place, io.TextIOBase):
        raise InputError("A saved file is opened from a path, or from a file opened in binary mode.")
    if not place.seekable():
        return io.BytesIO(place.read(MOST_BYTES))
    place.seek(0)
    return place


def _read(archive: zipfile.ZipFile, name: str, holds: Holds) -> dict[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise _not_ours(name)
    spent = 0
    too_large = InputError(f"'{name}' unpacks to more than Liftscope ever saves, so it was not opened.")

    def spend(size: int) -> None:
        nonlocal spent
        spent += max(size, 0)
        if spent > MOST_BYTES:
            raise too_large

    def read(member_name: str) -> bytes:
        member = archive.getinfo(member_name)
        spend(member.file_size)
        if member_name.endswith(".json") and member.file_size > MOST_JSON_BYTES:
            raise too_large
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged(name)
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # the size bounds what is inflated

    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise too_large
    manifest = json.loads(read(_MANIFEST))
    if manifest["version"] > VERSION:
        raise InputError(
            f"'{name}' was saved by a newer Liftscope, in version {manifest['version']} of the file "
            f"format; this one reads version {VERSION}. Update Liftscope to open it."
        )
    if manifest["holds"] != holds:
        raise InputError(f"'{name}' holds {_WHERE_TO_OPEN[manifest['holds']]}.")
    values = Unpacker(read, spend, safetensors.numpy.load(read(_ARRAYS)))
    if manifest["version"] == 1:
        document = version_1.upgrade(json.loads(read(version_1.RECORDS)), holds, values)
    else:
        document = json.loads(read(_DOCUMENT))
    values.parts, reader = document["parts"], Reader(values, document["shared"])
    contents = {key: reader.read(document[key], shape) for key, shape in CONTENTS[holds].items()}
    if holds == "analysis":
        contents["spec"] = AnalysisSpec.model_validate(document["spec"])
        contents |= {key: values.unpack(document[key]) for key in ("among", *_CELLS)}
    return contents


def _not_ours(name: str) -> InputError:
    return InputError(f"'{name}' is not a file that Liftscope saved. Choose one that ends in .liftscope.")


def _damaged(name: str) -> InputError:
    return InputError(
        f"'{name}' is damaged or was cut short, so it cannot be opened. Copy it again, or save it afresh."
    )


def _too_large_to_save() -> InputError:
    return InputError("This analysis is too large to be opened again with its rows. Save it without them.")
