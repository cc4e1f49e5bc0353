"""A file as a typed table.

`table.attrs["reading"]` records how, as plain data: `name`, `options` (those given), `columns` (each one's
rule), `strays` and `left_out` (counts, by column and by reason), and `notes`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.body import Piece
from liftscope.io.carried import CELLS, CellType, common_type, frame_of, text_of, types_needed
from liftscope.io.code_pages import USUAL
from liftscope.io.columns import read_columns, request_like
from liftscope.io.grid import LeftOut
from liftscope.io.kinds import RULES, Column, Request, read_column
from liftscope.io.names import find_column, match_column, name_key
from liftscope.io.provenance import Record, recorded
from liftscope.io.raw import Part, Raw, open_raw
from liftscope.io.source import FileLike, name_of, open_source
from liftscope.io.workbook import sheet_names
from liftscope.spec import File, ReadOptions

_PLAIN_WHOLE = r"^(?:0|-?[1-9]\d{0,14})$"
_PLAIN_DECIMAL = r"^(?:0|-?[1-9]\d{0,8}|-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9])$"


@dataclass(frozen=True)
class Reading:
    """A typed table, with each column's rule, the rows left out and the detected settings."""

    name: str
    table: pd.DataFrame
    columns: Mapping[str, Column]
    left_out: Sequence[LeftOut]
    notes: Sequence[str]
    found: Mapping[str, Any]  # sheet and sheets, or separator and encoding; and header_row
    cells: pd.DataFrame  # as the file has them, for the columns that typing may have changed


def read_table(source: FileLike, *, like: Record | None = None, **options: Any) -> pd.DataFrame:
    """Read a text, Excel, Parquet, Stata, SPSS or SAS file, plain or packed, from a path or an open file.

    `options` are the fields of ReadOptions. `like` is the attrs["reading"] of a table read before: columns of
    the same names then get the same kinds.
    """
    return read_file(source, like=like, **options).table


def read_file(source: FileLike, *, like: Record | None = None, **options: Any) -> Reading:
    """As read_table, with how each column was read and each row that was left out."""
    return read_spec(File(name=name_of(source), options=ReadOptions(**options), like=rules_of(like)), source)


def read_spec(file: File, source: FileLike, *, part: bool = False) -> Reading:
    """A `part` is one of several files, so it need not have every column that `read_as` names. It is
    held for long, so its cells are kept only where they are needed.
    """
    asked = file.options
    with open_raw(source, asked, limited=True, code_page=_code_page(file.like)) as raw:
        pieces, rows, size = [], 0, 0
        for piece in raw.pieces:
            pieces.append(piece)
            rows, size = rows + len(piece.cells), size + (0 if raw.found else piece.cells.nbytes)
            limits.check_shape(raw.name, rows, piece.cells.num_columns)
            limits.check_bytes(raw.name, size)
        if not rows:
            raise _no_rows_error(raw)
        whole, digest = _joined(pieces), file.digest or raw.source.digest()
        whole = _without(whole, _empty_unnamed(whole, raw))
    if part:
        own = {
            name: rule
            for name, rule in asked.read_as.items()
            if match_column(whole.values.column_names, name)
        }
        asked = asked.replace(read_as=own)
    reading = _convert(whole, raw, asked, file.like)
    spec = File(name=raw.name, digest=digest, options=asked, like=file.like)
    table = recorded(reading.table, reading.table.attrs["reading"], spec)
    cells = reading.cells.rename(columns=dict(zip(whole.values.column_names, table.columns, strict=True)))
    plain = [name for name, one in reading.columns.items() if part and _is_plain(pa.array(cells[name]), one)]
    return replace(reading, table=table, cells=cells.drop(columns=plain))


def _is_plain(cells: Any, column: Column) -> bool:
    """Whether the typed numbers would be written just as the cells are, so that these need not be kept."""
    values = column.values
    if values.dtype.kind not in "if" or column.strays:
        return False
    if cells.type != CELLS:
        return pa.from_numpy_dtype(values.dtype) == cells.type
    text, stated = text_of(cells), pc.struct_field(cells, "type")
    if text.null_count != values.isna().sum() or pc.any(pc.equal(stated, int(CellType.TEXT))).as_py():
        return False
    form = _PLAIN_WHOLE if values.dtype.kind == "i" else _PLAIN_DECIMAL
    same = column.rule != "number-comma"
    return same and all(pc.all(pc.match_substring_regex(part, form)).as_py() for part in (text[:1_000], text))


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
    for reading, done in read_in_parts(source, like=like, rows=rows, **options):
        yield reading.table, done


def read_in_parts(
    source: FileLike | Part, *, like: Record | None, rows: int, **options: Any
) -> Iterator[tuple[Reading, float]]:
    """As read_batches, with the cells of every column."""
    asked = ReadOptions(**options)
    if rows < 1:
        raise InputError("A batch must have at least one row.")
    with open_raw(source, asked, limited=False, code_page=_code_page(like)) as raw:
        studied = dict((like or {}).get("columns", {}))
        start, empty = 0, None
        settled: dict[str, str] = {}
        left_out: Counter[str] = Counter()
        for piece in _rebatch(raw.pieces, rows):
            empty = _empty_unnamed(piece, raw) if empty is None else empty
            rules = {**(like or {}), "columns": {**studied, **settled}}
            reading = _convert(_without(piece, empty), raw, asked, rules, others="id" if like else "")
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
            table.index = reading.cells.index = table.index + start
            table.attrs["reading"]["left_out"] = dict(left_out)
            start += len(table)
            yield reading, piece.done
        if not start:
            raise _no_rows_error(raw)


def cell_types(source: FileLike | Part, like: Record, **options: Any) -> dict[str, pa.DataType]:
    """For each column of a text file or a sheet, the Arrow type that holds every one of its cells."""
    found: dict[str, set[pa.DataType]] = defaultdict(set)
    with open_raw(source, ReadOptions(**options), limited=False, code_page=_code_page(like)) as raw:
        for piece in raw.pieces if raw.found else ():
            for name in piece.cells.column_names:
                found[name] |= types_needed(piece.cells[name])
    return {name: common_type(types) for name, types in found.items()}


def list_sheets(source: FileLike) -> list[str]:
    """A workbook's visible sheets, the likely one first; none for any other file."""
    with open_source(source, limited=True) as opened:
        return sheet_names(opened) if opened.kind == "workbook" else []


def _code_page(like: Record | None) -> str:
    """The encoding to consider besides Unicode: the one named for the `like` file, or cp1252."""
    chosen = (like or {}).get("options", {}).get("encoding")
    return chosen if chosen and not chosen.lower().startswith("utf") else USUAL


def _convert(piece: Piece, raw: Raw, options: ReadOptions, like: Record, *, others: str = "") -> Reading:
    studied, text = like.get("columns", {}), piece.values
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
    cells = frame_of({name: piece.cells[name] for name in piece.cells.column_names})
    return Reading(raw.name, table, columns, sorted(raw.left_out), tuple(raw.notes), raw.found, cells)


def _empty_unnamed(piece: Piece, raw: Raw) -> list[str]:
    return [name for name in raw.unnamed if piece.values[name].null_count == len(piece.values)]


def _without(piece: Piece, names: list[str]) -> Piece:
    return Piece(piece.values.drop_columns(names), piece.cells.drop_columns(names), piece.done)


def _joined(pieces: Sequence[Piece]) -> Piece:
    values, cells, done = zip(*pieces, strict=True)
    return Piece(pa.concat_tables(values), pa.concat_tables(cells), done[-1])


def _rebatch(pieces: Iterator[Piece], rows: int) -> Iterator[Piece]:
    """Pieces of `rows` rows, the last with what remains and a share of 1."""
    held, before = None, 0.0
    for piece in pieces:
        held = piece if held is None else _joined([held, piece])
        while len(held.cells) > rows:
            before += (held.done - before) * rows / len(held.cells)
            yield Piece(held.values[:rows], held.cells[:rows], before)
            held = Piece(held.values[rows:], held.cells[rows:], held.done)
    if held is not None and len(held.cells):
        yield held._replace(done=1.0)


def _no_rows_error(raw: Raw) -> InputError:
    return InputError(
        f"'{raw.name}' has no rows of data below its column names. Export it again, or check the header row."
    )
