"""Open a path or file object, decompress it, and identify its format from its first bytes."""

import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Literal

import pyarrow as pa
from python_calamine import CalamineError, PasswordError

from liftscope.errors import InputError
from liftscope.io.limits import check_bytes
from liftscope.io.names import quoted_list

FileLike = str | os.PathLike[str] | IO[Any]
Kind = Literal["text", "workbook", "parquet", "stata", "spss", "sas", "sas transport"]

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".xls", ".ods", ".parquet"}
_TABLE_SUFFIXES |= {".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"}
_STARTS: dict[Kind, bytes] = {
    "parquet": rb"PAR1",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]",
    "sas": rb"\x00{12}\xc2\xea\x81\x60",
    "sas transport": rb"HEADER RECORD\*{7}LIB",
}
_SIGNATURES = {
    "a PDF document": (b"%PDF",),
    "a picture": (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"),
    "an archive other than zip or gzip": (b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"(\xb5/\xfd", b"BZh9"),
    "a web page or XML": (b"<!doctype", b"<!DOCTYPE", b"<html", b"<HTML", b"<?xml", b"<table"),
    "JSON": (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"),
    "a database": (b"SQLite format", b"PGDMP"),
    "a script for a database": (b"-- MySQL dump", b"--\n-- PostgreSQL", b"CREATE TABLE ", b"INSERT INTO "),
}
_CORRUPT = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, UnicodeError, pa.ArrowException)
_EXPORT = "Export the table as CSV, Excel or Parquet."


@dataclass(frozen=True)
class Source:
    name: str
    kind: Kind
    stream: IO[bytes]  # decompressed and seekable
    packed: IO[bytes]  # the file as given
    size: int

    @property
    def done(self) -> float:
        return min(self.packed.tell() / self.size, 1.0)

    def digest(self) -> str:
        """SHA-256 of the file as it was given."""
        found = hashlib.sha256()
        self.packed.seek(0)
        while piece := self.packed.read(1 << 20):
            found.update(piece)
        return found.hexdigest()


def name_of(file: FileLike) -> str:
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return PurePath(name).name if isinstance(name, str | os.PathLike) else "the file"


@contextmanager
def open_source(file: FileLike, *, limited: bool) -> Iterator[Source]:
    """Also turns I/O and parser errors raised inside the `with` block into InputError."""
    name = name_of(file)
    try:
        with ExitStack() as stack:
            packed = _open_binary(file, stack)
            size = packed.seek(0, os.SEEK_END)
            if limited:
                check_bytes(name, size)
            kind, stream = _unpack(name, packed, stack, limited=limited)
            yield Source(name, kind, stream, packed, size)
    except FileNotFoundError:
        raise InputError(f"There is no file '{file}'. Check its name and folder.") from None
    except IsADirectoryError:
        raise InputError(f"'{file}' is a folder. Name a file in it.") from None
    except PermissionError:
        raise InputError(
            f"'{name}' cannot be opened. Close it in other programs, and check that you may read it."
        ) from None
    except PasswordError:
        raise _password_error(name) from None
    except pa.ArrowMemoryError:
        raise
    except _CORRUPT as error:
        raise InputError(
            f"'{name}' is damaged or was cut short, so it cannot be read. Export or download it again."
        ) from error


def _open_binary(file: FileLike, stack: ExitStack) -> IO[bytes]:
    if isinstance(file, str | os.PathLike):
        file = stack.enter_context(Path(file).expanduser().open("rb"))
    if not hasattr(file, "read"):
        raise InputError(f"A table is read from a path or an open file, not from a {type(file).__name__}.")
    if not isinstance(file, io.TextIOBase) and getattr(file, "seekable", bool)():
        return file
    return _in_memory(file)


def _in_memory(file: IO[Any]) -> IO[bytes]:
    copy, size = io.BytesIO(), 0
    while piece := file.read(1 << 24):
        size += len(piece)
        check_bytes(name_of(file), size)
        copy.write(piece.encode() if isinstance(piece, str) else piece)
    return copy


def _unpack(
    name: str, stream: IO[bytes], stack: ExitStack, *, limited: bool, inside: bool = False
) -> tuple[Kind, IO[bytes]]:
    stream.seek(0)
    start = stream.read(64)
    stream.seek(0)
    if not start:
        raise InputError(f"'{name}' is empty. Export it again.")
    for known, pattern in _STARTS.items():
        if re.match(pattern, start):
            return known, stream
    if start.startswith(b"PARE"):
        raise _password_error(name)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        # An OLE2 container: an .xls file, or an encrypted .xlsx.
        if "EncryptedPackage".encode("utf-16-le") in stream.read():
            raise _password_error(name)
        return "workbook", stream
    inner: Any = None
    if start.startswith(b"\x1f\x8b"):
        inner = gzip.GzipFile(fileobj=stream, mode="rb")
    elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        is_workbook = bool(_WORKBOOK_PARTS & set(archive.namelist()))
        if limited or is_workbook:
            check_bytes(name, sum(member.file_size for member in archive.infolist()))
        if is_workbook:
            return "workbook", stream
        inner = _open_only_table(name, archive)
    if inner is not None:
        if inside:
            raise InputError(f"'{name}' is an archive inside an archive. Unpack it first.")
        kind, inner = _unpack(name, stack.enter_context(inner), stack, limited=limited, inside=True)
        # Parquet and workbooks need random access, and each backward seek would decompress again.
        if kind != "text":
            inner.seek(0)
            inner = _in_memory(inner)
        return kind, inner
    for what, marks in _SIGNATURES.items():
        if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(marks):
            raise InputError(f"'{name}' is {what}, not a table. {_EXPORT}")
    return "text", stream


def _open_only_table(name: str, archive: zipfile.ZipFile) -> IO[bytes]:
    tables = [
        member
        for member in archive.infolist()
        if (path := PurePath(member.filename)).suffix.lower() in _TABLE_SUFFIXES
        and not path.name.lower().startswith((".", "readme", "licen"))
    ]
    if not tables:
        raise InputError(f"'{name}' holds no table. {_EXPORT}")
    if len(tables) > 1:
        found = quoted_list(member.filename for member in tables)
        raise InputError(f"'{name}' holds several tables: {found}. Unpack it, and give those that you need.")
    if tables[0].flag_bits & 1:
        raise _password_error(name)
    try:
        return archive.open(tables[0])
    except NotImplementedError:
        raise InputError(f"'{name}' is packed in an unusual way. Unpack it first.") from None


def _password_error(name: str) -> InputError:
    return InputError(f"'{name}' is protected by a password. Open it and save a copy without one.")
