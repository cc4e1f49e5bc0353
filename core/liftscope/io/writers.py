"""Tables as CSV, Excel or Parquet, written a batch at a time. Text never becomes a formula."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import xlsxwriter

from liftscope.errors import InputError

Format = Literal["csv", "xlsx", "parquet"]

EXCEL_ROWS = 1_048_575  # of a sheet, below the header
EXCEL_DIGITS = 15
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_SIGNED_NUMBER = r"^([+-]|[+-][\d.,]+([eE][+-]?\d+)?%?)$"  # a spreadsheet runs nothing for these


def format_of(path: str | os.PathLike[str]) -> Format:
    formats: dict[str, Format] = {"": "csv", ".csv": "csv", ".xlsx": "xlsx", ".parquet": "parquet"}
    if (found := formats.get(PurePath(path).suffix.lower())) is None:
        raise InputError(f"'{path}' must end in .csv, .xlsx or .parquet, which says how to write it.")
    return found


def table_bytes(batches: Iterable[pd.DataFrame], form: Format) -> bytes:
    stream = io.BytesIO()
    write_tables(batches, stream, form)
    return stream.getvalue()


def write_tables(batches: Iterable[pd.DataFrame], stream: IO[bytes], form: Format) -> None:
    """One or more batches with the same columns, as one table without their index."""
    {"csv": _write_csv, "xlsx": _write_excel, "parquet": _write_parquet}[form](map(_arrow, batches), stream)


def parquet_batches(file: os.PathLike[str] | IO[bytes], *, rows: int = 65_536) -> Iterator[pd.DataFrame]:
    """Read back what was written as Parquet, with each column's type as it is."""
    with pq.ParquetFile(file) as opened:
        for batch in opened.iter_batches(rows):
            yield batch.to_pandas(types_mapper=pd.ArrowDtype)


def _arrow(table: pd.DataFrame) -> pa.Table:
    """Categories become strings, so that each column has one type in every batch."""
    columns = []
    for _, column in table.items():
        if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype("str")
        columns.append(pa.array(column, from_pandas=True))
    return pa.table(columns, names=[str(name) for name in table.columns])


def _write_csv(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    stream.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
    for number, table in enumerate(tables):
        names = _escape_formulas(pa.array(table.column_names)).to_pylist()
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        pyarrow.csv.write_csv(pa.table(list(map(_for_csv, table.columns)), names=names), stream, options)


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    return _escape_formulas(column) if column.type in (pa.string(), pa.large_string()) else column


def _escape_formulas(text: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula (CSV injection)."""
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _write_excel(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    options = {
        "in_memory": True,  # otherwise the rows pass through temporary files
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd",
    }
    book = xlsxwriter.Workbook(stream, options)
    first = next(tables)
    sheet, line = _new_sheet(book, first.column_names), 0
    for table in chain([first], tables):
        for values in zip(*map(_for_excel, table.columns), strict=True):
            if line == EXCEL_ROWS:
                raise InputError(
                    f"An Excel sheet holds {EXCEL_ROWS:,} rows, and this has more. Choose CSV or Parquet."
                )
            line += 1
            sheet.write_row(line, 0, values)
    sheet.autofilter(0, 0, line, first.num_columns - 1)
    book.close()


def _new_sheet(book: Any, names: list[str]) -> Any:
    sheet = book.add_worksheet("Liftscope")
    # XlsxWriter takes {=...} for a formula whatever its options say.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
    sheet.write_row(0, 0, names, book.add_format({"bold": True}))
    for place, name in enumerate(names):
        sheet.set_column(place, place, min(max(len(name) + 5, 14), 40))
    sheet.freeze_panes(1, 0)
    return sheet


def _for_excel(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_integer(column.type):
        ends = pc.min_max(column).as_py().values()
        if max(abs(end or 0) for end in ends) >= 10**EXCEL_DIGITS:  # Excel would round a long id
            column = column.cast(pa.string())
    return column.to_pylist()


def _write_parquet(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    first = next(tables)
    with pq.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
