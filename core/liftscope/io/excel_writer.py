"""Tables as a sheet. Text never becomes a formula."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from liftscope.errors import InputError
from liftscope.io.carried import CELLS, CellType, text_of, times_as_text, types_of, values_of
from liftscope.io.cells import mask

EXCEL_ROWS = 1_048_575  # of a sheet, below the header
EXCEL_DIGITS = 15
EXCEL_LETTERS = 32_767  # in a cell
FIRST_DAY = datetime(1900, 3, 1)  # Excel miscounts the days before it
_FORMATS = {"whole": "0", "day": "yyyy-mm-dd", "time": "yyyy-mm-dd hh:mm:ss", "duration": "[h]:mm:ss"}
Notes = dict[tuple[str, str], None]  # a column, and what became of cells that the format cannot hold


def write_excel(tables: Iterator[pa.Table], stream: IO[bytes], notes: Notes) -> None:
    options = {
        "in_memory": True,  # otherwise the rows pass through temporary files
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
    }
    book = xlsxwriter.Workbook(stream, options)
    first = next(tables)
    sheet, line = _new_sheet(book, first.column_names), 0
    for table in chain([first], tables):
        if line + len(table) > EXCEL_ROWS:
            raise InputError(
                f"An Excel sheet holds {EXCEL_ROWS:,} rows, and this has more. Choose CSV or Parquet."
            )
        columns = [_cells(name, table[name], notes) for name in table.column_names]
        for values in zip(*columns, strict=True):
            line += 1
            sheet.write_row(line, 0, values)
    sheet.autofilter(0, 0, line, first.num_columns - 1)
    book.close()


def _new_sheet(book: Any, names: list[str]) -> Any:
    sheet = book.add_worksheet("Liftscope")
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}

    def dated(sheet: Any, row: int, column: int, value: Any, *_: Any) -> int:
        kind = (
            "duration" if isinstance(value, timedelta) else "time" if any(value.timetuple()[3:6]) else "day"
        )
        return sheet.write_datetime(row, column, value, formats[kind])

    def whole(sheet: Any, row: int, column: int, value: float, *_: Any) -> int | None:
        """The general format would show a long id as 1.23E+11."""
        long = 1e11 <= abs(value) < 1e15 and value % 1 == 0
        return sheet.write_number(row, column, value, formats["whole"]) if long else None

    for kinds, handler in (((datetime, timedelta), dated), ((int, float), whole)):
        for kind in kinds:
            sheet.add_write_handler(kind, handler)
    # XlsxWriter takes {=...} for a formula whatever its options say.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
    sheet.write_row(0, 0, names, book.add_format({"bold": True}))
    for place, name in enumerate(names):
        sheet.set_column(place, place, min(max(len(name) + 5, 19), 40))
    sheet.freeze_panes(1, 0)
    return sheet


def _cells(name: str, column: Any, notes: Notes) -> list[Any]:
    kind, types = column.type, pa.types
    if kind == CELLS:
        text, kinds = text_of(column), types_of(column)
        cells = np.full(len(text), None, dtype=object)
        for one in set(np.unique(kinds).tolist()) - {CellType.UNSTATED}:
            part = values_of(text.filter(kinds == one), one)
            cells[kinds == one] = (
                list(map(_duration, part.to_pylist())) if one == CellType.TIME else _cells(name, part, notes)
            )
        return cells.tolist()
    if types.is_string(kind) or types.is_large_string(kind):
        if (pc.max(pc.utf8_length(column)).as_py() or 0) > EXCEL_LETTERS:
            raise InputError(
                f"A cell of '{name}' is longer than the {EXCEL_LETTERS:,} characters that Excel holds. "
                "Choose CSV or Parquet."
            )
    elif types.is_integer(kind) or types.is_decimal(kind):
        digits = pc.replace_substring_regex(column.cast(pa.string()), r"^[-0.]+|\.0*$|\.", "")
        if (pc.max(pc.binary_length(digits)).as_py() or 0) > EXCEL_DIGITS:
            notes[name, f"is text, because Excel keeps only {EXCEL_DIGITS} digits of a number"] = None
            column = column.cast(pa.string())
    elif types.is_timestamp(kind) and kind.tz:
        notes[name, "is text, because Excel has no time zones"] = None
        column = column.cast(pa.string())
    elif types.is_timestamp(kind) or types.is_date(kind):
        times = column.cast(pa.timestamp("us"), safe=False)
        if (early := mask(pc.less(times, FIRST_DAY))).any():
            notes[name, "has its dates before March 1900 as text, because Excel has none"] = None
            written = times_as_text(column)
            late = np.array(pc.if_else(early, None, times).to_pylist(), dtype=object)
            return np.where(early, np.asarray(written), late).tolist()
        column = times
    elif types.is_time(kind):
        return [text and _duration(text) for text in column.cast(pa.string()).to_pylist()]
    elif types.is_duration(kind):
        column = column.cast(pa.duration("us"), safe=False)
    return column.to_pylist()


def _duration(text: str) -> timedelta:
    hours, minutes, seconds = map(float, text.lstrip("-").split(":"))
    return timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if text[0] == "-" else 1)
