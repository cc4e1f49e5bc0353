"""Tables as CSV, Excel or Parquet, written a batch at a time. Text never becomes a formula."""

import codecs
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic_core import to_json

from liftscope.errors import InputError
from liftscope.io.carried import is_opaque, one_type_each, text_of, times_as_text
from liftscope.io.excel_writer import Notes, write_excel

Format = Literal["csv", "xlsx", "parquet", "arrow"]  # the last holds a result in memory, cells and all

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"

# Signed numbers and telephone numbers. Without a letter, a spreadsheet can call nothing.
_HARMLESS = r"^ *[+-](?:[\d\p{Sc}., ()/%:-]*|[\d.,]+[eE][+-]?\d+)$"


def format_of(path: str | os.PathLike[str]) -> Format:
    formats: dict[str, Format] = {"": "csv", ".csv": "csv", ".xlsx": "xlsx", ".parquet": "parquet"}
    if (found := formats.get(PurePath(path).suffix.lower())) is None:
        raise InputError(f"'{path}' must end in .csv, .xlsx or .parquet, which says how to write it.")
    return found


def table_bytes(batches: Iterable[pd.DataFrame], form: Format, said: list[str] | None = None) -> bytes:
    """What `write_tables` has to say is added to `said`."""
    stream = io.BytesIO()
    notes = write_tables(batches, stream, form)
    if said is not None:
        said += notes
    return stream.getvalue()


def write_tables(batches: Iterable[pd.DataFrame], stream: IO[bytes], form: Format) -> list[str]:
    """One or more batches with the same columns, as one table without their index.

    Returns a sentence for each column with cells that the format cannot hold as they are.
    """
    notes: Notes = {}
    tables = map(_arrow, map(one_type_each, batches) if form == "parquet" else batches)
    if form == "arrow":
        _write_with(
            partial(pa.ipc.new_stream, options=pa.ipc.IpcWriteOptions(compression="zstd")), tables, stream
        )
    elif form == "parquet":
        _write_with(pq.ParquetWriter, tables, stream)
    else:
        (_write_csv if form == "csv" else write_excel)((_flat(one, notes) for one in tables), stream, notes)
    return [f"'{name}' {what}." for name, what in notes]


def parquet_batches(file: os.PathLike[str] | IO[bytes], *, rows: int = 65_536) -> Iterator[pd.DataFrame]:
    """Read back what was written as Parquet, with each column's type as it is."""
    with pq.ParquetFile(file) as opened:
        for batch in opened.iter_batches(rows):
            yield batch.to_pandas(types_mapper=pd.ArrowDtype)


def arrow_batches(data: bytes) -> Iterator[pd.DataFrame]:
    return (batch.to_pandas(types_mapper=pd.ArrowDtype) for batch in pa.ipc.open_stream(data))


def _arrow(table: pd.DataFrame) -> pa.Table:
    """Categories become strings, so that each column has one type in every batch."""
    columns = []
    for _, column in table.items():
        if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype("str")
        array = pa.array(column, from_pandas=True)
        columns.append(array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array)
    return pa.table(columns, names=[str(name) for name in table.columns])


def _flat(table: pa.Table, notes: Notes) -> pa.Table:
    for place, field in enumerate(table.schema):
        if is_opaque(field.type):
            notes[field.name, "holds lists or bytes, which are written as JSON and hexadecimal text"] = None
            cells = (
                None if one is None else to_json(one, bytes_mode="hex", fallback=str).decode().strip('"')
                for one in table[place].to_pylist()
            )
            table = table.set_column(place, field.name, pa.array(cells, pa.string()))
    return table


def _write_csv(tables: Iterator[pa.Table], stream: IO[bytes], notes: Notes) -> None:
    stream.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
    for number, table in enumerate(tables):
        names = _escape_formulas(pa.array(table.column_names)).to_pylist()
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        columns = [_for_csv(name, table[name], notes) for name in table.column_names]
        pyarrow.csv.write_csv(pa.table(columns, names=names), stream, options)


def _for_csv(name: str, column: Any, notes: Notes) -> Any:
    column = text_of(column)
    if pa.types.is_timestamp(column.type):
        return times_as_text(column)
    if pa.types.is_duration(column.type):
        return pa.array(column.to_pandas().astype("str"))
    if pa.types.is_floating(column.type) and 1e9 < (pc.max(pc.abs(column)).as_py() or 0) < 2**53:
        with suppress(pa.ArrowInvalid):  # Arrow would write a long whole number as 1.23e+11
            return column.cast(pa.int64())
    if column.type not in (pa.string(), pa.large_string()):
        return column
    if (escaped := _escape_formulas(column)) is not column:
        notes[name, "has text that a spreadsheet would run, so it starts with an apostrophe in CSV"] = None
    return escaped


def _escape_formulas(text: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula (CSV injection)."""
    risky = pc.match_substring_regex(text, _FORMULA)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text) if pc.any(risky).as_py() else text


def _write_with(open_writer: Callable[..., Any], tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    first = next(tables)
    with open_writer(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
