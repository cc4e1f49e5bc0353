"""CSV, TSV and other delimited text."""

import csv
import io
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.code_pages import find_encoding
from liftscope.io.grid import TOP_ROWS, Block, Grid, LeftOut, find_header, row_text
from liftscope.io.source import Source
from liftscope.spec import ReadOptions

_OTHER_ENCODING = "Choose its encoding, or export it as CSV UTF-8, Excel or Parquet."
_SAMPLE_BYTES = 1 << 20
_BLOCK_CHARACTERS = 1 << 23
_LONGEST_LINE = 1 << 22


@contextmanager
def open_delimited(source: Source, options: ReadOptions, *, limited: bool, code_page: str) -> Iterator[Grid]:
    """`code_page` is the encoding of a file that is not Unicode, where none is given."""
    sample = _encoding_sample(source, limited=limited)
    encoding = options.encoding or find_encoding(source.name, sample, code_page)
    source.stream.seek(0)
    text = io.TextIOWrapper(source.stream, encoding=encoding)
    try:
        yield _read_grid(source, text, encoding, options)
    except UnicodeError:
        raise InputError(
            f"'{source.name}' has characters that are not {encoding}. {_OTHER_ENCODING}"
        ) from None
    finally:
        if not text.closed:
            text.detach()  # the caller's file stays open


def _encoding_sample(source: Source, *, limited: bool) -> bytes:
    """The first chunk with a non-ASCII byte, or else the first. Also checks the decompressed size."""
    sample, size = b"", 0
    while size <= limits.MOST_BYTES and (piece := source.stream.read(_SAMPLE_BYTES)):
        piece += source.stream.readline(_LONGEST_LINE)
        size += len(piece)
        if not sample or (sample.isascii() and not piece.isascii()):
            sample = piece
        if not limited and not sample.isascii():
            break
    if limited:
        limits.check_bytes(source.name, size)
    # readline splits a UTF-16-LE newline after its first byte.
    return sample + b"\0" if len(sample) % 2 and b"\0" in sample else sample


def _sniff_dialect(name: str, lines: list[str]) -> tuple[str, str | None]:
    """The separator and escape character that DuckDB's sniffer finds in the first lines."""
    import duckdb
    from fsspec.implementations.memory import MemoryFileSystem

    lines = [line for line in lines[:60] if line.strip()]
    lines = lines[: max(4, len(lines) * 2 // 3)]  # a short file's last lines may be a footer
    while len(lines) > 1 and "".join(lines).count('"') % 2:
        lines.pop()
    memory, path = MemoryFileSystem(), f"memory://{secrets.token_hex()}"
    # No network and no disk: extensions are never fetched, and nothing spills to a temporary folder.
    sealed: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
        "threads": 1,
    }
    memory.pipe(path, "".join(lines).encode())
    try:
        with duckdb.connect(config=sealed) as connection:
            connection.register_filesystem(memory)
            connection.execute("SET disabled_filesystems = 'LocalFileSystem'")
            query = "SELECT Delimiter, Escape FROM sniff_csv(?, all_varchar = true, null_padding = true)"
            separator, escape = connection.execute(query, [path]).fetchall()[0]
    except duckdb.Error:
        message = f"The separator of '{name}' is not clear. Choose it, or export the file again."
        raise InputError(message) from None
    finally:
        memory.rm_file(path)
    return separator, escape if escape == "\\" else None


def _read_grid(source: Source, text: IO[str], encoding: str, options: ReadOptions) -> Grid:
    name = source.name
    wanted = TOP_ROWS + (options.header_row or 0)
    lines = list(islice(iter(lambda: text.readline(_LONGEST_LINE), ""), wanted))
    lines += _read_to_closing_quote(text, "".join(lines))
    top = "".join(lines).removeprefix("\ufeff")
    if not top.strip():
        raise InputError(f"'{name}' is empty. Export it again.")
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", top[:10_000])) > min(len(top), 10_000) / 20:
        raise InputError(f"'{name}' is not a table, or is not {encoding} text. {_OTHER_ENCODING}")
    if max(map(len, lines)) >= _LONGEST_LINE:
        raise InputError(f"'{name}' has a line of millions of characters, so it is not a table of rows.")
    lines = io.StringIO(top).readlines()
    separator, escape = (options.separator, None) if options.separator else _sniff_dialect(name, lines)
    parser = _Parser(name, separator, escape, options)
    records = list(parser.records(lines))
    rows = [cells for cells, _ in records]
    limits.check_shape(name, 0, max(map(len, rows)))
    if not options.separator:
        _check_separator(name, separator, rows)
    header_row, header = find_header(name, rows, options.header_row)
    below = Counter(len(row) for row in rows[header_row:] if any(row))
    usual = max(below, key=below.__getitem__, default=0)
    parser.named = len(header) if header_row else usual
    # Some programs end each row of data, but not the header, with a separator.
    parser.width = max(parser.named, usual)
    parser.row = header_row
    body = "".join(lines[records[header_row - 1][1] :] if header_row else lines)

    def blocks() -> Iterator[Block]:
        first = body + text.read(_BLOCK_CHARACTERS)
        for piece in chain([first], iter(lambda: text.read(_BLOCK_CHARACTERS), "")):
            piece += text.readline(_LONGEST_LINE)
            piece += "".join(_read_to_closing_quote(text, piece))
            yield Block(*parser.parse(piece), source.done)
            if options.last_row and parser.row >= options.last_row:
                break
        if parser.short:
            parser.notes.append(
                f"{parser.short:,} of the rows (first row {parser.first_short:,}) had fewer cells than the "
                "header. Their last cells were read as blank."
            )

    found: dict[str, object] = {"separator": separator, "encoding": encoding}
    return Grid(rows[:header_row], header, parser.named, blocks(), found, parser.left_out, parser.notes)


def _check_separator(name: str, separator: str, rows: list[list[str]]) -> None:
    """Refuse a separator that splits the data but not the header, as "," does in "a;b" over "1,5;2,5"."""
    texts = [(len(row), "".join(row)) for row in rows if any(row)][:20]
    for mark in set(";\t|") - {separator}:
        marked = [width for width, text in texts if mark in text]
        if len(marked) > max(len(texts) / 2, 1) and marked[0] == 1 < marked[-1]:
            raise InputError(f"The separator of '{name}' could be {separator!r} or {mark!r}. Choose it.")


def _read_to_closing_quote(text: IO[str], so_far: str) -> list[str]:
    """Lines up to the end of an open quoted cell; at most 1,000, since an inch mark (5") never closes."""
    lines: list[str] = []
    is_open = so_far.count('"') % 2 if '"' in so_far else 0
    while is_open and len(lines) < 1000 and (line := text.readline(_LONGEST_LINE)):
        lines.append(line)
        is_open ^= line.count('"') % 2
    return lines


@dataclass
class _Parser:
    name: str
    separator: str
    escape: str | None
    options: ReadOptions
    named: int = 0  # cells in the header
    width: int = 0  # cells in most rows
    row: int = 0  # rows consumed so far
    short: int = 0
    first_short: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def parse(self, piece: str) -> tuple[list[pa.Array], np.ndarray]:
        """The named columns of these lines, and each row's number in the file."""
        if self.escape:  # the escape would leave a bare N where a database wrote a blank
            mark = re.escape(self.separator)
            piece = re.sub(rf"(?m)(?:^|(?<={mark}))\\N(?={mark}|$)", "", piece)
        table = self._parse_with_arrow(piece)
        if table is None:
            return self._parse_with_csv(piece)
        if self.options.last_row:
            table = table[: max(self.options.last_row - self.row, 0)]
        self.row += len(table)
        columns = [column.combine_chunks() for column in table.columns[: self.named]]
        return columns, np.arange(self.row - len(table), self.row) + 1

    def _parse_with_arrow(self, piece: str) -> pa.Table | None:
        """The fast path. None unless each line is exactly one row of the usual width."""
        # Searching for one character is much faster, and rules out most files.
        if ('"' in piece and f'{self.separator} "' in piece) or not piece.endswith("\n"):
            return None
        names = [str(place) for place in range(self.width)]
        data = piece.encode()
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, escape_char=self.escape or False, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        unnamed = any(column.null_count < len(column) for column in table.columns[self.named :])
        return None if unnamed or len(table) != data.count(b"\n") else table

    def _parse_with_csv(self, piece: str) -> tuple[list[pa.Array], np.ndarray]:
        rows, numbers = [], []
        lines = io.StringIO(piece).readlines()
        for cells, line in self.records(lines):
            self.row += 1
            if self.options.last_row and self.row > self.options.last_row:
                break
            if len(cells) > self.named and row_text(cells[self.named :]):
                self._handle_long_row(cells)
                continue
            if len(cells) < self.named:
                self._handle_short_row(cells, cut=not lines[line - 1].endswith("\n"))
            rows.append(cells if len(cells) == self.named else (cells + [""] * self.named)[: self.named])
            numbers.append(self.row)
        columns = zip(*rows, strict=True) if rows else [()] * self.named
        return [pa.array(column, pa.string()) for column in columns], np.array(numbers, dtype=int)

    def records(self, lines: list[str]) -> Iterator[tuple[list[str], int]]:
        """Each row's cells, and the number of lines consumed so far."""
        read = partial(csv.reader, delimiter=self.separator, escapechar=self.escape, skipinitialspace=True)
        reader = read(lines)
        start, number = 0, self.row + 1
        try:
            for cells in reader:
                # Parse again strictly, since an unclosed quote silently swallows the rows below it.
                if reader.line_num > start + 1 or reader.line_num == len(lines):
                    record = (line.rstrip(" \n") + "\n" for line in lines[start : reader.line_num])
                    next(read(record, strict=True), None)
                yield cells, reader.line_num
                start, number = reader.line_num, number + 1
        except csv.Error:
            raise InputError(
                f"Row {number:,} of '{self.name}' opens a quotation mark that is not closed, or the file "
                f"was cut short: {lines[start][:80].strip()}. Mend the row, or export the file again."
            ) from None

    def _handle_long_row(self, cells: list[str]) -> None:
        if not self.options.skip_long_rows:
            raise InputError(
                f"Row {self.row:,} of '{self.name}' has {len(cells)} cells where the header has "
                f"{self.named}: {row_text(cells)}. Check the separator and the header row, mend the row, "
                "or have such rows left out.",
                "skip_long_rows",
                {True: "Leave them out"},
            )
        self.left_out.append(LeftOut(self.row, "More cells than the header", row_text(cells)))

    def _handle_short_row(self, cells: list[str], *, cut: bool) -> None:
        text = row_text(cells[:1])
        is_prose = len(cells) <= 2 and (" " in text or ":" in text)
        if is_prose or text.lower().startswith(("total", "#", "`")) or not row_text(cells):
            return
        if cut and not self.short:
            raise InputError(
                f"'{self.name}' ends in the middle of row {self.row:,}, so it seems to have been cut short. "
                f"Export or download it again, or set the last row to {self.row - 1}."
            )
        self.short += 1
        self.first_short = self.first_short or self.row
