"""A file as a typed table.

`table.attrs["reading"]` records how, as plain data: `name`, `options` (those given), `columns` (each one's
rule), `strays` and `left_out` (counts, by column and by reason), and `notes`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.columns import read_columns, request_like
from liftscope.io.grid import LeftOut
from liftscope.io.kinds import RULES, Column, Request, read_column
from liftscope.io.names import find_column, match_column, name_key
from liftscope.io.provenance import Record, recorded
from liftscope.io.raw import Raw, open_raw
from liftscope.io.source import FileLike, name_of, open_source
from liftscope.io.workbook import sheet_names
from liftscope.spec import File, ReadOptions


@dataclass(frozen=True)
class Reading:
    """A typed table, with each column's rule, the rows left out and the detected settings."""

    name: str
    table: pd.DataFrame
    columns: Mapping[str, Column]
    left_out: Sequence[LeftOut]
    notes: Sequence[str]
    found: Mapping[str, Any]  # sheet and sheets, or separator and encoding; and header_row


def read_table(source: FileLike, *, like: Record | None = None, **options: Any) -> pd.DataFrame:
    """Read a CSV, text, Excel or Parquet file, plain or packed, from a path or an open file.

    `options` are the fields of ReadOptions. `like` is the attrs["reading"] of a table read before: columns of
    the same names then get the same kinds.
    """
    return read_file(source, like=like, **options).table


def read_file(source: FileLike, *, like: Record | None = None, **options: Any) -> Reading:
    """As read_table, with how each column was read and each row that was left out."""
    return read_spec(File(name=name_of(source), options=ReadOptions(**options), like=rules_of(like)), source)


def read_spec(file: File, source: FileLike, *, part: bool = False) -> Reading:
    """A `part` is one of several files, so it need not have every column that `read_as` names."""
    asked = file.options
    with open_raw(source, asked, limited=True, code_page=_code_page(file.like)) as raw:
        pieces, rows, size = [], 0, 0
        for piece, _ in raw.pieces:
            pieces.append(piece)
            rows, size = rows + len(piece), size + (0 if raw.found else piece.nbytes)
            limits.check_shape(raw.name, rows, piece.num_columns)
            limits.check_bytes(raw.name, size)
        if not rows:
            raise _no_rows_error(raw)
        text, digest = _drop_empty_unnamed(pa.concat_tables(pieces), raw), file.digest or raw.source.digest()
    if part:
        own = {name: rule for name, rule in asked.read_as.items() if match_column(text.column_names, name)}
        asked = asked.replace(read_as=own)
    reading = _convert(text, raw, asked, file.like)
    spec = File(name=raw.name, digest=digest, options=asked, like=file.like)
    return replace(reading, table=recorded(reading.table, reading.table.attrs["reading"], spec))


def rules_of(record: Record | None) -> dict[str, Any]:
    """The column rules and options in a table's record that `like` carries over to another file."""
    record = record or {}
    options = {name: one for name, one in record.get("options", {}).items() if name in ("blanks", "encoding")}
    return {name: part for name, part in (("columns", record.get("columns")), ("options", options)) if part}


def read_batches(
    source: FileLike, *, like: Record | None = None, rows: int = 100_000, **options: Any
) -> Iterator[tuple[pd.DataFrame, float]]:
    """A file of any length as typed tables of at most `rows` rows, each with the share of the file read.

    The index and attrs["reading"]["left_out"] are cumulative across the tables. Columns that
    `like` does not know stay text, so that each has one type throughout and loses nothing.
    """
    asked = ReadOptions(**options)
    if rows < 1:
        raise InputError("A batch must have at least one row.")
    with open_raw(source, asked, limited=False, code_page=_code_page(like)) as raw:
        studied = dict((like or {}).get("columns", {}))
        start, names = 0, None
        settled: dict[str, str] = {}
        left_out: Counter[str] = Counter()
        for text, done in _rebatch(raw.pieces, rows):
            names = names or _drop_empty_unnamed(text, raw).column_names
            rules = {**(like or {}), "columns": {**studied, **settled}}
            reading = _convert(text.select(names), raw, asked, rules, others="id" if like else "")
            for name, column in reading.columns.items():
                if not like and column.values.count():
                    studied.setdefault(name, column.rule)
                if "-" in column.rule and settled.setdefault(name, column.rule) != column.rule:
                    raise InputError(
                        f"Column '{name}' of '{raw.name}' is written in one way at first and in another "
                        f"after row {start:,}. Say how to read it, such as '{RULES[column.rule]}'.",
                        "read_as",
                    )
            left_out.update(row.reason for row in raw.left_out)
            raw.left_out.clear()
            table = reading.table
            table.index += start
            table.attrs["reading"]["left_out"] = dict(left_out)
            start += len(table)
            yield table, done
        if not start:
            raise _no_rows_error(raw)


def list_sheets(source: FileLike) -> list[str]:
    """A workbook's visible sheets, the likely one first; none for any other file."""
    with open_source(source, limited=True) as opened:
        return sheet_names(opened) if opened.kind == "workbook" else []


def _code_page(like: Record | None) -> str:
    """The encoding to consider besides Unicode: the one named for the `like` file, or cp1252."""
    chosen = (like or {}).get("options", {}).get("encoding")
    return chosen if chosen and not chosen.lower().startswith("utf") else "cp1252"


def _convert(text: pa.Table, raw: Raw, options: ReadOptions, like: Record, *, others: str = "") -> Reading:
    studied = like.get("columns", {})
    spelling = {name_key(name): name for name in studied if name not in text.column_names}
    names = [name if name in studied else spelling.pop(name_key(name), name) for name in text.column_names]
    forced = {find_column(names, name, where=f"'{raw.name}'"): rule for name, rule in options.read_as.items()}
    blanks = frozenset(
        blank.strip().lower() for blank in (*options.blanks, *like.get("options", {}).get("blanks", ()))
    )
    requests = {}
    for name in names:
        request = request_like(studied[name]) if name in studied else Request(others)
        # Where commas separate the cells, decimals are written with a point.
        decimal = request.decimal or ("point" if raw.found.get("separator") == "," else None)
        requests[name] = replace(request, rule=forced.get(name, request.rule), decimal=decimal, blanks=blanks)
    series = {
        name: pd.Series(pd.arrays.ArrowExtensionArray(values))
        for name, values in zip(names, text.columns, strict=True)
    }
    columns = read_columns(series, requests, decimal=options.decimal, date_order=options.date_order)
    for name in studied.keys() & columns.keys() - forced.keys():
        # Mostly unreadable as the studied type: keep the text, so that it fails only if it is used.
        if columns[name].strays > columns[name].values.count():
            columns[name] = read_column(name, series[name], Request("id"))
    table = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    table.attrs["reading"] = {
        "name": raw.name,
        "options": options.given(),
        "columns": {name: column.rule for name, column in columns.items()},
        "strays": {name: column.strays for name, column in columns.items() if column.strays},
        "left_out": dict(Counter(row.reason for row in raw.left_out)),
        "notes": list(raw.notes),
    }
    return Reading(raw.name, table, columns, sorted(raw.left_out), tuple(raw.notes), raw.found)


def _drop_empty_unnamed(text: pa.Table, raw: Raw) -> pa.Table:
    return text.drop_columns([name for name in raw.unnamed if text[name].null_count == len(text)])


def _rebatch(pieces: Iterator[tuple[pa.Table, float]], rows: int) -> Iterator[tuple[pa.Table, float]]:
    """Tables of `rows` rows, the last with what remains and a share of 1."""
    held, before = None, 0.0
    for piece, done in pieces:
        held = piece if held is None else pa.concat_tables([held, piece])
        while len(held) > rows:
            before += (done - before) * rows / len(held)
            yield held.slice(0, rows), before
            held = held.slice(rows)
    if held is not None and len(held):
        yield held, 1.0


def _no_rows_error(raw: Raw) -> InputError:
    return InputError(
        f"'{raw.name}' has no rows of data below its column names. Export it again, or check the header row."
    )
